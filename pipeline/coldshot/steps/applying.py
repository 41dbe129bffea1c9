"""The fewshot stage: each trained adapter's answers for the stored images."""

from collections.abc import Iterable
from itertools import chain

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from coldshot.encoders.views import View
from coldshot.methods.zero_shot import Floats
from coldshot.steps.classification import rank_images
from coldshot.steps.stored import Images
from coldshot.store import rankings
from coldshot.store.fitted import Fitted
from coldshot.store.runs import ALL, RUN, Run

# For each image: the best of all classes, of the base classes, and of the new ones.
CHOICES = pa.schema(
    RUN | {"beta": pa.float64()} | dict.fromkeys(("best", "best_base", "best_new"), pa.large_list(pa.int32()))
)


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
    ranked, choices = {}, [CHOICES.empty_table()]
    for run, fitted in chain(untrained if is_new.any() else (), runs):
        if run.setting == ALL and run.method not in ranked:
            ranked[run.method] = rank_images(run.method, fitted.cosines, len(is_new), images)
        among = [np.arange(len(is_new))] + [np.flatnonzero(half) for half in (~is_new, is_new) if run.setting != ALL]
        batches = map(fitted.cosines, images.batches(View.RAW, len(is_new)))
        best = np.concatenate([[half[scores.take(half, 1).argmax(1)] for half in among] for scores in batches], axis=1)
        row = run._asdict() | {"beta": fitted.beta} | dict(zip(CHOICES.names[-3:], best.astype(np.int32), strict=False))
        choices.append(pa.Table.from_pylist([row], CHOICES))
    return rankings.stack(ranked.values()), pa.concat_tables(choices)
