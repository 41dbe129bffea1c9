"""From scores to decisions: the answer, its confidence, whether to look at it, and whether to accept it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from scipy.special import expit, logit

from coldshot.classifier.calibration import Calibration, acceptance, conformal, platt, probability_of
from coldshot.classifier.scores import Scores
from coldshot.dataset.label_use import NONE, UNLISTED
from coldshot.methods.arrays import Floats, Indices
from coldshot.methods.ranking import PLACES
from coldshot.methods.recommended.posterior import MOST_LOG_ODDS, Posterior

NOT_GIVEN = -2  # in place of a class, for an image that the user has not labelled
EVERY_CLASS = "*"
SURE = 0.9  # about four errors in five lie under this confidence, among two or three times as many images


def log_odds(scores: Scores) -> NDArray[Any]:
    """Of each answer being right. The metrics call this score `default`."""
    posterior, softmax = scores.posterior, scores.ranking.max_softmax
    odds = posterior.odds if posterior else np.clip(logit(softmax), -MOST_LOG_ODDS, MOST_LOG_ODDS)
    return np.where(scores.is_blank, -MOST_LOG_ODDS, odds)


def calibrate(scores: Scores, labels: Indices, coverage: float, precision: float) -> Calibration | None:
    """From a random sample, if there is one. An image of no listed class is wrong, and in no label set."""
    if not len(labels):
        return None
    odds, right, eligible, least = log_odds(scores), scores.best == labels, ~scores.doubtful, 0.0
    if scores.posterior:
        truth = probability_of(labels, scores.posterior.candidates, scores.posterior.probabilities)
        least = conformal(truth[labels != UNLISTED], coverage)
    return Calibration(*platt(odds, right), acceptance(odds[eligible], right[eligible], precision), least)


class Decisions(NamedTuple):
    """Without a `calibration`, no answer is accepted.

    An answer is of low confidence under `threshold`. Without one, that is SURE or, with a calibration, any that is not
    accepted.
    """

    threshold: float | None
    calibration: Calibration | None = None

    def confidence(self, scores: Scores) -> NDArray[np.float64]:
        odds = log_odds(scores)
        confidence = self.calibration.confidence(odds) if self.calibration else expit(odds.astype(np.float64))
        return np.where(scores.is_blank, 0, confidence)

    def accepted(self, scores: Scores) -> NDArray[np.bool_]:
        least = self.calibration.accept_from if self.calibration else np.inf
        return (log_odds(scores) >= least) & ~scores.doubtful

    def low_confidence(self, scores: Scores, doubted: NDArray[np.bool_] | bool = False) -> NDArray[np.bool_]:
        """Unless a calibration decides, the `doubted` images count too, whatever their score."""
        if self.calibration and self.threshold is None:
            return ~self.accepted(scores)
        least = SURE if self.threshold is None else self.threshold
        return (self.confidence(scores) < least) | scores.doubtful | doubted

    def table(
        self,
        scores: Scores,
        paths: pa.Array,
        labels: pa.Array,
        own: Indices,
        classes: pa.Table,
        background: Sequence[str],
        doubted: NDArray[np.bool_] | bool = False,
        unsure: NDArray[np.bool_] | bool = False,
    ) -> pa.Table:
        """The columns of predictions.csv. `own` (n,) holds each image's own label, which wins, or NOT_GIVEN.

        The images that the user is `unsure` of are of low confidence, and are not accepted.
        """
        given, listed, posterior = own != NOT_GIVEN, own >= 0, scores.posterior
        best, ids = scores.ranking.classes.copy(), classes["id"].combine_chunks()
        for row in np.flatnonzero(listed):
            best[row] = [own[row], *best[row][best[row] != own[row]]][: best.shape[1]]
        first = pa.array(best[:, 0], mask=own == UNLISTED)
        confidence = np.where(given, 1, self.confidence(scores))
        accepted = np.where(given, listed, self.accepted(scores) & np.logical_not(unsure))
        low = self.low_confidence(scores, doubted) | unsure
        columns = {
            "path": paths,
            "prediction": ids.take(first),
            "confidence": confidence,
            "low_confidence": low & ~given,
            "label": labels,
            "prediction_name": classes["name"].take(first),
        }
        for place in range(PLACES):
            columns[f"top{place + 1}"] = (
                ids.take(best[:, place]) if place < best.shape[1] else pa.nulls(len(best), ids.type)
            )
        beaten_by = np.where(given, np.where(listed, -1, len(background)), posterior.background if posterior else -1)
        columns |= {
            "unlisted": posterior.unlisted if posterior else pa.nulls(len(best), pa.float32()),
            "background": pa.array([*background, NONE]).take(pa.array(beaten_by, mask=beaten_by < 0)),
            "stray": np.where(given, ~listed, scores.stray),
            "given": given,
        }
        if calibration := self.calibration:
            columns["accepted"] = accepted
            sets = (
                pc.if_else(scores.is_blank, EVERY_CLASS, _label_sets(posterior, calibration.least_probability, ids))
                if posterior
                else pa.nulls(len(best), ids.type)
            )
            columns["label_set"] = pc.if_else(given, columns["prediction"], sets)
        return pa.table(columns)


def set_members(probabilities: Floats, least: float) -> NDArray[np.bool_]:
    """The likeliest class is always there: an empty set would help nobody, and this only adds coverage."""
    return np.asarray(probabilities >= np.minimum(least, probabilities.max(axis=1, keepdims=True)))


def _label_sets(posterior: Posterior, least: float, ids: pa.Array) -> pa.Array:
    """The likeliest class first."""
    if not least:
        return pa.repeat(EVERY_CLASS, len(posterior.odds))
    order = np.argsort(-posterior.probabilities, axis=1, kind="stable")
    members = set_members(np.take_along_axis(posterior.probabilities, order, axis=1), least)
    names = ids.take(np.take_along_axis(posterior.candidates, order, axis=1)[members])
    return pc.binary_join(pa.ListArray.from_arrays(np.r_[0, members.sum(axis=1).cumsum()], names), "; ")
