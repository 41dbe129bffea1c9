"""Accuracies in percent, each with a 95% interval."""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

Z = NormalDist().inv_cdf(0.975)


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


def accuracies(best: NDArray[np.integer], labels: NDArray[np.integer], unsure: int = 0) -> dict[str, float]:
    """Top-1, top-5 and mean class recall, from each image's best classes (n, k) and its label (n,).

    A negative label is of no class, and has no part in the recall. `unsure` more images have no label.
    """
    hits, listed = best == labels[:, None], labels >= 0
    estimates = {"top1": _with_unsure(hits[:, 0], unsure), "top5": _with_unsure(hits[:, :5].any(axis=1), unsure)}
    if listed.any():
        estimates["mean_class_recall"] = mean_class_recall(hits[listed, 0], labels[listed])
    return {
        name + ending: round(100 * float(np.clip(share, 0, 1)), 2)
        for name, estimate in estimates.items()
        for ending, share in zip(("", "_low", "_high"), estimate, strict=True)
    }


def _with_unsure(hits: NDArray[np.bool_], unsure: int) -> Estimate:
    """The unsure images are no random part, so the low end takes them all for wrong, and the high end for right."""
    size = len(hits) + unsure
    least, most = (proportion(right / size, size) for right in (int(hits.sum()), int(hits.sum()) + unsure))
    return Estimate(float(hits.mean()), least.low, most.high)


def percent(hits: NDArray[np.bool_]) -> float | None:
    return round(100 * float(hits.mean()), 2) if len(hits) else None


def proportion(share: float, size: float) -> Estimate:
    low, high = wilson(share, size)
    return Estimate(share, float(low), float(high))


def wilson(share: ArrayLike, size: ArrayLike) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Wilson's score interval, which unlike the normal one holds near 0 and 1 and on few images."""
    p, n = np.asarray(share, np.float64), np.asarray(size, np.float64)
    centre, half = p + Z**2 / (2 * n), Z * np.sqrt(p * (1 - p) / n + Z**2 / (4 * n**2))
    return (centre - half) / (1 + Z**2 / n), (centre + half) / (1 + Z**2 / n)


def mean_class_recall(right: NDArray[np.bool_], labels: NDArray[np.integer]) -> Estimate:
    """The mean recall of the K classes that occur, whose variance is sum_k r_k (1 - r_k) / n_k / K^2.

    Each end of the interval is the further of two, since either alone covers too seldom somewhere:
    - With one recall for all classes, that variance is a plain sample's of size K^2 / sum_k 1/n_k.
      This misses a rare class that is also hard.
    - Each class's own distance to its Wilson limit, added in squares. This is too short at one image a class.
    """
    _, classes, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    recalls, count = np.bincount(classes, weights=right) / sizes, len(sizes)
    mean, low, high = proportion(float(recalls.mean()), count**2 / float((1 / sizes).sum()))
    below, above = (float(np.linalg.norm(limits - recalls)) / count for limits in wilson(recalls, sizes))
    return Estimate(mean, min(low, mean - below), max(high, mean + above))
