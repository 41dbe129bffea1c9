"""A project's classifiers: fitting them from its outputs, and reading them back."""

from pathlib import Path
from typing import TYPE_CHECKING

from coldshot.classifier.decisions import Decisions, calibrate
from coldshot.classifier.prompts import text_side
from coldshot.classifier.recommended import apply, fit_all
from coldshot.classifier.saved import Saved, Setup, read_fields
from coldshot.classifier.shots import Shots
from coldshot.classifier.tasks import Tasks
from coldshot.dataset.proportions import class_proportions
from coldshot.errors import ColdshotError
from coldshot.files import read_json
from coldshot.methods.arrays import Floats
from coldshot.methods.recommended.head import Head
from coldshot.methods.table import row_of
from coldshot.project import layout
from coldshot.project.fresh import require_fresh
from coldshot.project.layout import DatasetPaths
from coldshot.project.outputs import Outputs
from coldshot.project.release import is_from_an_older_release

if TYPE_CHECKING:
    from coldshot.config.params import FewshotParams, Params


def proportions_of(outputs: Outputs) -> Floats | None:
    return class_proportions(outputs.classes, read_json(outputs.paths.proportions_fingerprint)["proportions"])


def fit_project(outputs: Outputs, shots: Shots) -> tuple[Setup, dict[str, Head]]:
    paths, texts = outputs.paths, text_side(outputs.prompts, outputs.sentences)
    shelf, classes = outputs.store(paths.prompt_vectors).shelf, outputs.classes.to_pydict()
    checkpoint, hints = read_json(paths.root / layout.MODEL_FINGERPRINT), read_json(paths.hints_fingerprint)
    about = (classes["id"], classes["name"], hints["background"], list(outputs.images.views))
    setup = Setup(checkpoint, shelf.model, shelf.precision, *about, texts)
    return setup, fit_all(texts, shots, outputs.images, proportions_of(outputs))


def project_tasks(paths: DatasetPaths, params: FewshotParams) -> Tasks:
    outputs = Outputs(paths)
    texts = text_side(outputs.prompts, outputs.sentences)
    return Tasks(texts, float(outputs.prompts.scale), outputs.shots(params), outputs.images)


def classifier_outputs(paths: DatasetPaths) -> list[Path]:
    """What `stored_classifier` reads."""
    if is_from_an_older_release(paths.root):
        return [paths.classes, paths.given, paths.prompts, paths.sentences, *paths.classifier.parent.glob("*_vectors")]
    return [paths.classifier, paths.decisions]


def require_fresh_for_labelling(paths: DatasetPaths, params: Params) -> None:
    """For a caller that reads the label files itself, and so needs no run to have read them."""
    read = (paths.metrics, paths.manifest, paths.image_vectors, paths.thumbnails, *classifier_outputs(paths))
    require_fresh(paths, params, *read, ignoring=[paths.labels_fingerprint])


def stored_classifier(paths: DatasetPaths, params: Params, method: str) -> Saved:
    """As the stages left it. The caller checks that `classifier_outputs` are fresh."""
    if is_from_an_older_release(paths.root):
        return _fitted_again(Outputs(paths), params, method)
    if not paths.head(method).exists():
        raise _left_out(method)
    threshold, calibration = read_fields(paths.decisions)[method]
    decisions = {"threshold": threshold, "calibration": calibration}
    return Saved.of_fields(read_fields(paths.classifier_setup) | read_fields(paths.head(method)) | decisions)


def _fitted_again(outputs: Outputs, params: Params, method: str) -> Saved:
    """Release 0.2.0 stored all that a classifier is fitted from, and no classifier."""
    setup, heads = fit_project(outputs, outputs.shots(params.fewshot))
    if method not in heads:
        raise _left_out(method)
    scores, sample = apply(setup.texts, {method: heads[method]}, outputs.images).scores(method), outputs.given.sample
    wanted = params.confidence
    calibration = calibrate(scores.take(sample), outputs.given.labels[sample], wanted.coverage, wanted.precision)
    return Saved(setup, method, heads[method], Decisions(wanted.threshold, calibration))


def _left_out(method: str) -> ColdshotError:
    return ColdshotError(f"There is no {method}, which needs {row_of(method).needs}.")
