"""Logistic regression with a weak L2 penalty, by L-BFGS. It has no text, so no class without shots."""

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

from coldshot.methods.arrays import TINY, log_sum, softmax
from coldshot.methods.task import Scorer, Task

PENALTY = 0.01  # on half the squared weights, for shots at a mean distance of 1 from their centre
MOST_STEPS = 100
RULED_OUT = -1e4  # the logit of a class without shots


def fit(task: Task) -> Scorer:
    examples, classes = task.examples, task.class_vectors
    centre = examples.means.mean(axis=0)
    spread = float(np.linalg.norm(examples.means - centre, axis=1).mean()) + TINY
    shots, answers = (examples.means - centre) / spread, (np.arange(len(examples.labels)), examples.labels)
    absent = np.where(np.bincount(examples.labels, minlength=len(classes)) > 0, 0, RULED_OUT).astype(np.float32)

    def loss(flat: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        logits = shots @ flat.astype(np.float32).reshape(classes.shape).T + absent
        slopes = softmax(logits)
        slopes[answers] -= 1
        error = (log_sum(logits) - logits[answers]).sum()
        return error + PENALTY / 2 * flat @ flat, (slopes.T @ shots).ravel() + PENALTY * flat

    found = minimize(loss, np.zeros(classes.size), jac=True, method="L-BFGS-B", options={"maxiter": MOST_STEPS}).x
    weights = found.astype(np.float32).reshape(classes.shape) / spread
    return lambda images: (images - centre) @ weights.T + absent
