"""Fit the recommended methods, store them, and apply them to the images."""

from typing import TYPE_CHECKING

from coldshot.classifier.cross_fitting import cross_fit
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
    examples, taught = shots.for_predictions(), {}
    for method, head in heads.items():
        write_fields(paths.head(method), head_fields(method, head))
        if examples and (row := row_of(method)).takes_shots:
            taught[method] = len(examples.labels)
            # A fit on all the images is slow, so such a method has neither a curve nor base-to-new runs.
            listed = (
                shots.runs(method, halves=False) if row.takes_images else shots.runs(method) + shots.curve_runs(method)
            )
            for one in dict.fromkeys(listed):
                own = shots.examples(one)
                is_same = own and len(own.labels) == taught[method] and one == shots.first_run(method)
                if is_same and not shots.has_label_files:
                    runs[one] = head
                else:
                    runs[one] = fit(method, setup.texts, own, outputs.images, proportions) or heads[row.fallback]
    table = apply(setup.texts, heads, outputs.images, runs, shots.is_new)
    cross_fit(table, heads, setup.texts, examples, shots.scored_rows, outputs.images, proportions)
    table.taught |= taught
    table.write(paths.scores("recommended"))
