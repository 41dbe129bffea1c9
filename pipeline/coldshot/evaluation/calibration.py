"""What calibration promises, and how well that holds on the other labelled images."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from coldshot.classifier.calibration import Calibration
from coldshot.classifier.decisions import Answer, set_members
from coldshot.evaluation.metrics import percent
from coldshot.methods.arrays import Indices

BINS = 10


def kept_promises(answer: Answer, labels: Indices, calibration: Calibration) -> dict[str, Any]:
    """`labels` (n,) are negative where unknown. Shares are in percent."""
    known, right, accepted = labels >= 0, answer.best == labels, answer.accepted(calibration)
    figures = {"accepted": percent(accepted), "precision": percent(right[accepted & known])}
    if known.any():
        figures["ece"] = calibration_error(answer.confidence(calibration)[known], right[known])
    if answer.beliefs and calibration.least_probability and len(labels):
        candidates = answer.beliefs.candidates
        members = set_members(answer.beliefs.probabilities, calibration.least_probability)
        figures["coverage"] = percent((members & (candidates == labels[:, None])).any(axis=1)[known])
        figures["set_size"] = round(float(members.sum(axis=1).mean()), 2)
    return figures


def calibration_error(confidence: NDArray[np.float64], right: NDArray[np.bool_]) -> float:
    """The mean gap between confidence and accuracy, in points, over bins of equal width."""
    bins = np.minimum((confidence * BINS).astype(int), BINS - 1)
    return round(100 * float(np.abs(np.bincount(bins, weights=confidence - right)).sum()) / len(right), 2)
