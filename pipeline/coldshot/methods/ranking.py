"""From scores to each image's best classes."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from coldshot.methods.arrays import Floats, Indices

PLACES = 5  # how many of an image's best classes are kept
SORT_FROM = 16  # below this many places, a pass of argmax for each is quicker than a sort


class Ranking(NamedTuple):
    """Each image's best classes (n, k), and for the first of them (n,): its logit, softmax and lead over the rest."""

    classes: Indices
    max_logit: Floats
    max_softmax: NDArray[np.float64]
    margin: Floats


def best_classes(scores: Floats, k: int) -> Indices:
    """The k best of (n, K) scores, or all K if fewer. Of equal classes the earlier comes first."""
    if k >= SORT_FROM:
        return np.argsort(-scores, axis=1, kind="stable")[:, :k]
    left, rows = scores.copy(), np.arange(len(scores))
    best = np.empty((len(scores), min(k, scores.shape[1])), np.intp)
    for place in range(best.shape[1]):
        best[:, place] = left.argmax(axis=1)
        left[rows, best[:, place]] = -np.inf
    return best


def rate(logits: Floats, classes: Indices) -> Ranking:
    """Rate the first of `classes` (n, k) by the logits (n, K). If it is not their best, its margin is negative."""
    rows = np.arange(len(logits))
    own, others = logits[rows, classes[:, 0]], logits.copy()
    others[rows, classes[:, 0]] = -np.inf
    rival = others.max(axis=1) if logits.shape[1] > 1 else own
    top = np.maximum(own, rival)
    # Summed apart, in double precision: in fp32 every sure image would get exactly 1, and they could not be ordered.
    weight, rest = np.exp(own - top).astype(np.float64), np.exp(others - top[:, None]).sum(axis=1)
    return Ranking(classes, own, weight / (weight + rest), own - rival)


def rank(logits: Floats) -> Ranking:
    return rate(logits, best_classes(logits, PLACES))
