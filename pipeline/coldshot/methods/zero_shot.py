"""Zero-shot classification: the nearest class vector by cosine."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Indices = NDArray[np.intp]

SORT_FROM = 16  # below this many places, a pass of argmax for each is quicker than a sort


class Ranking(NamedTuple):
    """Each image's best classes (n, k), and for the first of them (n,): its logit, softmax and lead over the rest."""

    classes: Indices
    max_logit: Floats
    max_softmax: NDArray[np.float64]
    margin: Floats


def unit(vectors: Floats) -> Floats:
    norms: Floats = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return vectors / norms


def ensemble(texts: Floats, members: Indices, renormalise: bool = True) -> Floats:
    """Class vectors (K, d): unit text vectors, averaged, and made unit again, or else left to give the mean cosine.

    `members` (T, K) holds the row of `texts` (m, d) for each template and class.
    """
    total = np.zeros((members.shape[1], texts.shape[1]), np.float32)
    for rows in members:
        total += unit(texts[rows])
    return unit(total) if renormalise else total / np.float32(len(members))


def cosines(images: Floats, classes: Floats) -> Floats:
    """(n, K) cosines of images (n, d) to class vectors (K, d)."""
    return unit(images) @ classes.T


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
