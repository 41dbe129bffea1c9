"""Gaussian discriminant analysis, by Wang et al. 2024. The weight of its term is cross-validated."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from coldshot.methods.arrays import TINY, Floats
from coldshot.methods.examples import Examples
from coldshot.methods.task import Scorer, Task
from coldshot.methods.ties import first_twins, level

FOLDS = 4
WEIGHTS = np.array([0, 0.001, 0.01, 0.1, 1, 10, 100], np.float32)  # of the Gaussian term: no one value suits all sets


def fit(task: Task) -> Scorer:
    examples, classes, scale = task.examples, task.class_vectors, task.scale
    losses = np.zeros(len(WEIGHTS))
    for held in _folds(examples):
        kept = examples._replace(means=examples.means[~held], labels=examples.labels[~held])
        (weights, bias), images = _gaussians(kept, len(classes)), examples.plain[held]
        text, term = level(scale * images @ classes.T, first_twins(classes)), images @ weights.T + bias
        losses += [((text + choice * term).argmax(axis=1) != examples.labels[held]).sum() for choice in WEIGHTS]
    weights, bias = _gaussians(examples, len(classes))
    weight = WEIGHTS[losses.argmin()]
    return lambda images: images @ (scale * classes + weight * weights).T + weight * bias


def _gaussians(examples: Examples, count: int) -> tuple[Floats, Floats]:
    sums, counts = examples.class_sums(count)
    # A class without shots sits at the mean of them all.
    means = np.where(counts[:, None] > 0, sums / np.maximum(counts, 1)[:, None], examples.means.mean(axis=0))
    within = examples.means - means[examples.labels]
    scatter, width = within.T @ within, means.shape[1]
    ridge = float(scatter.trace()) / max(1, len(within) - 1) + TINY
    weights = width * np.linalg.solve(scatter + ridge * np.eye(width, dtype=np.float32), means.T).T.astype(np.float32)
    return weights, -(weights * means).sum(axis=1, dtype=np.float32) / 2


def _folds(examples: Examples) -> Iterator[NDArray[np.bool_]]:
    """Which images each fold holds out. A class's only image stays in."""
    order = np.argsort(examples.labels, kind="stable")
    ranks = np.empty_like(order)
    ranks[order] = np.arange(len(order)) - np.searchsorted(examples.labels[order], examples.labels[order])
    spare = np.bincount(examples.labels)[examples.labels] > 1
    return (held for fold in range(FOLDS) if (held := spare & (ranks % FOLDS == fold)).any())
