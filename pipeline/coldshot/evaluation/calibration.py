"""What calibration promises, and how well that holds on the other labelled images."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from coldshot.classifier.decisions import Decisions, set_members
from coldshot.classifier.scores import Scores
from coldshot.evaluation.metrics import percent
from coldshot.methods.arrays import Indices

BINS = 10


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


def calibration_error(confidence: NDArray[np.float64], right: NDArray[np.bool_]) -> float:
    """The mean gap between confidence and accuracy, in points, over bins of equal width."""
    bins = np.minimum((confidence * BINS).astype(int), BINS - 1)
    return round(100 * float(np.abs(np.bincount(bins, weights=confidence - right)).sum()) / len(right), 2)
