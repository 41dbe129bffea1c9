"""What calibration promises, and how well that holds on the other labelled images."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from coldshot.classifier.calibration import Calibration, best_precision, more_needed
from coldshot.classifier.decisions import NOT_GIVEN, Decisions, log_odds, set_members
from coldshot.classifier.given import Given
from coldshot.classifier.scores import Scores
from coldshot.evaluation.metrics import percent
from coldshot.evaluation.scored import Scored
from coldshot.methods.arrays import Indices

if TYPE_CHECKING:
    from coldshot.config.params import ConfidenceParams

BINS = 10


def trust_figures(
    stored: Scores, rows: Indices, scored: Scored, given: Given, decisions: Decisions, params: ConfidenceParams
) -> dict[str, Any]:
    """What the sample promises for the images that are left to decide, and how that holds on the other scored ones."""
    sample, left = given.sample, stored.take(rows[given.own[rows] == NOT_GIVEN])
    figures = {"images": len(sample), "promised_coverage": 100 * params.coverage}
    figures |= {"promised_precision": 100 * params.precision}
    checked = ~np.isin(rows, sample) & (scored.known | (scored.chosen == NOT_GIVEN))
    figures |= calibration_figures(stored.take(rows[checked]), scored.labels[checked], decisions)
    trust: dict[str, Any] = figures | {"accepted": percent(decisions.accepted(left))}
    if decisions.calibration and decisions.calibration.accept_from == np.inf:
        trust |= shortfall(stored.take(sample), given.labels[sample], left, decisions.calibration, params.precision)
    return trust


def calibration_figures(scores: Scores, labels: Indices, decisions: Decisions) -> dict[str, Any]:
    """`labels` (n,) are negative where unknown. Shares are in percent."""
    known, right, accepted = labels >= 0, scores.best == labels, decisions.accepted(scores)
    figures = {"accepted": percent(accepted), "precision": percent(right[accepted & known])}
    if known.any():
        figures["ece"] = calibration_error(decisions.confidence(scores)[known], right[known])
    if scores.posterior and (calibration := decisions.calibration) and calibration.least_probability and len(labels):
        candidates = scores.posterior.candidates
        members = set_members(scores.posterior.probabilities, calibration.least_probability)
        figures["coverage"] = percent((members & (candidates == labels[:, None])).any(axis=1)[known])
        figures["set_size"] = round(float(members.sum(axis=1).mean()), 2)
    return figures


def shortfall(
    sample: Scores, labels: Indices, others: Scores, calibration: Calibration, precision: float
) -> dict[str, Any]:
    """For a sample that does not prove the precision: what it does prove, and how many more labels would."""
    odds, right = log_odds(sample)[~sample.doubtful], (sample.best == labels)[~sample.doubtful]
    rest = np.where(others.doubtful, -np.inf, log_odds(others))
    figures = dict[str, Any].fromkeys(("shown_precision", "shown_accepted", "more_labels", "more_accepted"))
    if shown := best_precision(odds, right, precision):
        figures |= {"shown_precision": round(100 * shown[0]), "shown_accepted": percent(rest >= shown[1])}
    if len(rest) and (needed := more_needed(odds, right, rest, calibration, precision)):
        figures |= {"more_labels": needed[0], "more_accepted": percent(rest >= needed[1])}
    return figures


def calibration_error(confidence: NDArray[np.float64], right: NDArray[np.bool_]) -> float:
    """The mean gap between confidence and accuracy, in points, over bins of equal width."""
    bins = np.minimum((confidence * BINS).astype(int), BINS - 1)
    return round(100 * float(np.abs(np.bincount(bins, weights=confidence - right)).sum()) / len(right), 2)
