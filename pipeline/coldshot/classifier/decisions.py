"""A method's answers, as the columns that users read."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from scipy.special import expit, logit

from coldshot.classifier import score_table as rankings
from coldshot.classifier.calibration import Calibration, acceptance, conformal, platt, probability_of
from coldshot.dataset.label_use import NONE, UNLISTED
from coldshot.methods.arrays import Floats, Indices
from coldshot.methods.ranking import Ranking
from coldshot.methods.recommended.posterior import Beliefs

NOT_GIVEN = -2
EVERY_CLASS = "*"


class Answer(NamedTuple):
    """Only the recommended classifiers have beliefs."""

    ranking: Ranking
    beliefs: Beliefs | None = None

    def take(self, rows: NDArray[Any]) -> "Answer":
        return Answer(rankings.take(self.ranking, rows), self.beliefs and rankings.take(self.beliefs, rows))

    @property
    def best(self) -> Indices:
        return self.ranking.classes[:, 0]

    @property
    def odds(self) -> NDArray[Any]:
        """The `default` score, as log-odds."""
        return self.beliefs.odds if self.beliefs else np.clip(logit(self.ranking.max_softmax), -100, 100)

    @property
    def in_background(self) -> NDArray[np.bool_]:
        return self.beliefs.background >= 0 if self.beliefs else np.zeros(len(self.best), bool)

    def confidence(self, calibration: Calibration | None) -> NDArray[np.float64]:
        return calibration.confidence(self.odds) if calibration else np.asarray(expit(self.odds.astype(np.float64)))

    def calibrate(self, labels: Indices, coverage: float, precision: float) -> Calibration:
        """From a random sample's answers and labels. An image of no listed class is wrong, and in no label set."""
        right, eligible, least = self.best == labels, ~self.in_background, 0.0
        if self.beliefs:
            truth = probability_of(labels, self.beliefs.candidates, self.beliefs.probabilities)
            least = conformal(truth[labels != UNLISTED], coverage)
        return Calibration(*platt(self.odds, right), acceptance(self.odds[eligible], right[eligible], precision), least)

    def accepted(self, calibration: Calibration) -> NDArray[np.bool_]:
        return (self.odds >= calibration.accept_from) & ~self.in_background


def prediction_table(
    answer: Answer,
    paths: pa.Array,
    labels: pa.Array,
    own: Indices,
    *,
    classes: pa.Table,
    background: Sequence[str],
    calibration: Calibration | None,
    threshold: float,
    doubted: NDArray[np.bool_] | bool = False,
) -> pa.Table:
    """`own` (n,) holds each image's own label, which wins, or NOT_GIVEN. `doubted` images are of low confidence."""
    given, listed, beliefs = own != NOT_GIVEN, own >= 0, answer.beliefs
    best, ids = answer.ranking.classes.copy(), classes["id"].combine_chunks()
    for row in np.flatnonzero(listed):
        best[row] = [own[row], *best[row][best[row] != own[row]]][: best.shape[1]]
    first = pa.array(best[:, 0], mask=own == UNLISTED)
    confidence = np.where(given, 1, answer.confidence(calibration))
    columns = {
        "path": paths,
        "prediction": ids.take(first),
        "confidence": confidence,
        "low_confidence": ((confidence < threshold) | answer.in_background | doubted) & ~given,
        "label": labels,
        "prediction_name": classes["name"].take(first),
    }
    for place in range(rankings.PLACES):
        columns[f"top{place + 1}"] = (
            ids.take(best[:, place]) if place < best.shape[1] else pa.nulls(len(best), ids.type)
        )
    beaten_by = np.where(given, np.where(listed, -1, len(background)), beliefs.background if beliefs else -1)
    columns |= {
        "unlisted": beliefs.unlisted if beliefs else pa.nulls(len(best), pa.float32()),
        "background": pa.array([*background, NONE]).take(pa.array(beaten_by, mask=beaten_by < 0)),
        "given": given,
    }
    if calibration:
        columns["accepted"] = np.where(given, listed, answer.accepted(calibration))
        sets = _label_sets(beliefs, calibration.least_probability, ids) if beliefs else pa.nulls(len(best), ids.type)
        columns["label_set"] = pc.if_else(given, columns["prediction"], sets)
    return pa.table(columns)


def set_members(probabilities: Floats, least: float) -> NDArray[np.bool_]:
    """The likeliest class is always there: an empty set would help nobody, and this only adds coverage."""
    return np.asarray(probabilities >= np.minimum(least, probabilities.max(axis=1, keepdims=True)))


def _label_sets(beliefs: Beliefs, least: float, ids: pa.Array) -> pa.Array:
    """The likeliest class first."""
    if not least:
        return pa.repeat(EVERY_CLASS, len(beliefs.odds))
    order = np.argsort(-beliefs.probabilities, axis=1, kind="stable")
    members = set_members(np.take_along_axis(beliefs.probabilities, order, axis=1), least)
    names = ids.take(np.take_along_axis(beliefs.candidates, order, axis=1)[members])
    return pc.binary_join(pa.ListArray.from_arrays(np.r_[0, members.sum(axis=1).cumsum()], names), "; ")
