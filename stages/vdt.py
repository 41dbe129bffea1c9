"""Rank the classes for each image by each set of descriptions, and by each trained adapter."""

from collections.abc import Iterator
from itertools import chain
from typing import TYPE_CHECKING

from coldshot.classifier.adapters.files import read_runs
from coldshot.classifier.adapters.fitted import Fitted
from coldshot.classifier.prompts import Sentences
from coldshot.classifier.scores import Scores, ScoreTable
from coldshot.classifier.shots import ALL, BASE_TO_NEW, Run
from coldshot.config.views import View
from coldshot.methods.arrays import Floats
from coldshot.methods.ranking import rank
from coldshot.methods.table import CONTROL, of_set
from coldshot.project.layout import DatasetPaths
from coldshot.project.outputs import Outputs

if TYPE_CHECKING:
    from coldshot.config.params import Params

READS = ("prompts.ensemble", "vdt.renormalise")


def run(paths: DatasetPaths, params: Params) -> None:
    """The text methods count as runs with no shots, so that they get base and new accuracies too."""
    outputs, table = Outputs(paths, params.prompts.ensemble), ScoreTable()
    prompts, is_new = outputs.prompts, outputs.is_new
    ranked = set(ensembles := prompts.ensembles())  # by the stage `templates`
    by_texts = ensembles | dict(by_descriptions(outputs.sentences, params.vdt.renormalise))
    untrained = ((Run(name, BASE_TO_NEW, 0, 0), Fitted({"classes": vectors}, 0)) for name, vectors in by_texts.items())
    for one, fitted in chain(untrained, read_runs(paths.adapters)):
        is_first = one.method not in ranked and (one.setting == ALL or not one.shots)
        ranked |= {one.method} if is_first else set()
        for batch in outputs.images.batches(View.RAW, prompts.count):
            found = fitted.cosines(batch)
            if is_first:
                table.add(one.method, Scores(rank(prompts.scale * found)))
            if one.setting == ALL or is_new.any():
                table.add_choices(one, found, is_new, fitted.beta)
    table.write(paths.scores("vdt"))


def by_descriptions(sentences: Sentences, renormalise: bool) -> Iterator[tuple[str, Floats]]:
    """Each method's class vectors. DCLIP's mean of scores is the score of the mean, when that is left as it is."""
    for name in sentences.members:
        yield of_set("vdt", name, sentences.sets), sentences.class_vectors(name, renormalise)
        if name != CONTROL:
            yield of_set("dclip", name, sentences.sets), sentences.class_vectors(name)
