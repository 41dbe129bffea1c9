"""The fewshot stage: each trained adapter's answers for the stored images."""

from collections.abc import Iterable
from itertools import chain

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from coldshot.classifier import score_table as rankings
from coldshot.classifier.adapters.files import ALL, Run
from coldshot.classifier.adapters.fitted import Fitted
from coldshot.config.views import View
from coldshot.methods.arrays import Floats
from coldshot.steps.choices import Choices
from coldshot.steps.classification import rank_images
from coldshot.steps.stored import Images


def apply_adapters(
    runs: Iterable[tuple[Run, Fitted]],
    baselines: Iterable[tuple[str, Floats]],
    images: Images,
    is_new: NDArray[np.bool_],
) -> tuple[pa.Table, pa.Table]:
    """The rankings of each method's first run on all classes, and every run's choices.

    The zero-shot baselines count as runs with no shots, so that their base and new accuracies stand beside the rest.
    """
    untrained = ((Run(name, "base_to_new", 0, 0), Fitted({"classes": vectors}, 0)) for name, vectors in baselines)
    ranked, choices = {}, []
    for run, fitted in chain(untrained if is_new.any() else (), runs):
        if run.setting == ALL and run.method not in ranked:
            ranked[run.method] = rank_images(run.method, fitted.cosines, len(is_new), images)
        choices.append(Choices(run, is_new, fitted.beta))
        for batch in images.batches(View.RAW, len(is_new)):
            choices[-1].add(fitted.cosines(batch))
    return rankings.stack(ranked.values()), Choices.table(choices)
