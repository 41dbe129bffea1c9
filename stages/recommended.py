"""Fit the recommended methods, store them, and apply them to the images."""

from typing import TYPE_CHECKING

from coldshot.classifier.recommended import apply, fit
from coldshot.classifier.saved import head_fields, write_fields
from coldshot.classifier.shots import BASE_TO_NEW, Run
from coldshot.methods.table import row_of
from coldshot.project.classifiers import fit_project, proportions_of
from coldshot.project.layout import DatasetPaths
from coldshot.project.outputs import Outputs

if TYPE_CHECKING:
    from coldshot.config.params import Params

READS = ("fewshot.settings", "fewshot.shots", "fewshot.seeds")


def run(paths: DatasetPaths, params: Params) -> None:
    outputs = Outputs(paths)
    shots, proportions = outputs.shots(params.fewshot), proportions_of(outputs)
    setup, heads = fit_project(outputs, shots)
    write_fields(paths.classifier_setup, setup.fields())
    runs = {Run("zero_shot", BASE_TO_NEW, 0, 0): heads["zero_shot"]} if shots.is_new.any() else {}
    for method, head in heads.items():
        write_fields(paths.head(method), head_fields(method, head))
        for one in dict.fromkeys(shots.runs(method) + shots.curve_runs(method)) if row_of(method).takes_shots else ():
            is_first = one == shots.first_run(method)
            fitted = head if is_first else fit(method, setup.texts, shots.examples(one), outputs.images, proportions)
            runs[one] = fitted or heads["zero_shot"]
    apply(setup.texts, heads, outputs.images, runs, shots.is_new).write(paths.scores("recommended"))
