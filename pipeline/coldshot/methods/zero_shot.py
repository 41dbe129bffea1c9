"""Zero-shot classification: the nearest class vector by cosine."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Indices = NDArray[np.intp]


class Ranking(NamedTuple):
    """The best classes of each image, best first, and their softmax probabilities; both (n, k)."""

    classes: Indices
    probabilities: Floats


def unit(vectors: Floats) -> Floats:
    norms: Floats = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return vectors / norms


def ensemble(texts: Floats, members: Indices) -> Floats:
    """Class vectors (K, d): unit text vectors, averaged, made unit again.

    `members` (T, K) holds the row of `texts` (m, d) for each template and class.
    """
    total = np.zeros((members.shape[1], texts.shape[1]), np.float32)
    for rows in members:
        total += unit(texts[rows])
    return unit(total)


def cosines(images: Floats, classes: Floats) -> Floats:
    """(n, K) cosines of images (n, d) to unit class vectors (K, d)."""
    return unit(images) @ classes.T


def rank(logits: Floats, k: int) -> Ranking:
    """The k best of (n, K) logits, or all K if fewer. Of equal classes the earlier comes first."""
    weights = np.exp(logits - logits.max(axis=1, keepdims=True))
    left, rows = logits.copy(), np.arange(len(logits))
    best = np.empty((len(logits), min(k, logits.shape[1])), np.intp)
    for place in range(best.shape[1]):  # for a small k, quicker than a sort, and argmax settles ties
        best[:, place] = left.argmax(axis=1)
        left[rows, best[:, place]] = -np.inf
    return Ranking(best, np.take_along_axis(weights, best, axis=1) / weights.sum(axis=1, keepdims=True))
