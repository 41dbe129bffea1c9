"""Fitting a project's classifier to its label files as they are now, by the code that `dvc repro` runs."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from coldshot.classifier.decisions import NOT_GIVEN, Decisions, calibrate, log_odds
from coldshot.classifier.given import Given
from coldshot.classifier.prompts import text_side
from coldshot.classifier.recommended import Sight, apply, fit, look
from coldshot.classifier.scores import Scores
from coldshot.config.params import Params
from coldshot.dataset.label_use import given_labels
from coldshot.evaluation.calibration import trust_figures
from coldshot.evaluation.metrics import accuracies
from coldshot.evaluation.scored import Scored
from coldshot.evaluation.wording import trust_notes
from coldshot.files import read_json
from coldshot.methods.arrays import Indices
from coldshot.methods.table import AUTO, chosen_method, of_stage, row_of
from coldshot.project.classifiers import proportions_of
from coldshot.project.outputs import Outputs
from coldshot.store.outputs.tables import read_table
from coldshot.userfiles.label_files import Labelled

MOST_HELD = 300_000  # rows of vectors to keep in memory, which takes 2 GB. More are read again for each fit


class Fit(NamedTuple):
    """Each array has a row for each distinct image, in the store's order."""

    given: Given
    scores: Scores
    confidence: NDArray[np.float64]
    accepted: NDArray[np.bool_]
    queue: Indices  # the rows, those most worth a look first
    audit: dict[str, Any] | None  # its accuracy, and what it shows in `notes`


class Learner:
    def __init__(self, outputs: Outputs, params: Params) -> None:
        self._outputs, self._params, images = outputs, params, outputs.images
        self._is_held = len(images.hashes) * len(images.views) * (1 + bool(images.detail)) <= MOST_HELD
        outputs.images = images.held() if self._is_held else images
        self._texts, self._manifest = text_side(outputs.prompts, outputs.sentences), read_table(outputs.paths.manifest)
        self._background = read_json(outputs.paths.hints_fingerprint)["background"]
        self._blank, self._proportions = outputs.blank(images.hashes), proportions_of(outputs)
        self._rows = images.rows(outputs.files.images["sha256"].to_pylist())
        self.is_behind_predictions = params.predict.method in (AUTO, *of_stage("recommended"))

    def learn(self, files: Mapping[str, Sequence[Labelled]]) -> Fit:
        outputs, wanted, images = self._outputs, self._params.confidence, self._outputs.images
        given = Given.of(given_labels(self._manifest, outputs.classes, files, self._background), images)
        examples = outputs.shots(self._params.fewshot, given).for_predictions()
        able = [method for method in of_stage("recommended") if examples or not row_of(method).takes_shots]
        method = chosen_method(self._params.predict.method if self.is_behind_predictions else AUTO, able)
        head = fit(method, self._texts, examples, images, self._proportions)
        assert head
        sights = self._blended if head.blends and self._is_held else None
        scores = apply(self._texts, {method: head}, images, sights=sights).scores(method)._replace(blank=self._blank)
        calibration = calibrate(
            scores.take(given.sample), given.labels[given.sample], wanted.coverage, wanted.precision
        )
        decisions = Decisions(wanted.threshold, calibration)
        queue = np.lexsort((log_odds(scores), ~scores.doubtful))
        audit = self._audit(scores, given, decisions)
        return Fit(given, scores, decisions.confidence(scores), decisions.accepted(scores), queue, audit)

    @cached_property
    def _blended(self) -> list[Sight]:
        return [sight.blended() for sight in look(self._texts, self._outputs.images)]

    def _audit(self, scores: Scores, given: Given, decisions: Decisions) -> dict[str, Any] | None:
        scored = Scored.of(self._outputs.files.images, self._outputs.classes, given, rows := self._rows)
        if not (audited := scored.audited & scored.known).any():
            return None
        trust = trust_figures(scores, rows, scored, given, decisions, self._params.confidence)
        counts = {"predicted": len(rows), "given": int((given.own[rows] != NOT_GIVEN).sum())}
        figures = accuracies(scored.answers(scores.take(rows))[audited], scored.labels[audited], scored.unsure)
        return figures | {"images": int(audited.sum()), "notes": [*trust_notes({"trust": trust, "images": counts})]}
