"""Unit vectors, cosines and softmax."""

import numpy as np
from numpy.typing import NDArray

from coldshot.methods.ties import first_twins, level

Floats = NDArray[np.float32]
Indices = NDArray[np.intp]


TINY = 1e-8  # keeps a divisor above 0
NEGLIGIBLE = 1e-20  # products of numbers near the end of fp32's range are many times slower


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
    """(n, K) cosines of images (n, d) to class vectors (K, d). Classes with the same vector tie exactly."""
    return level(unit(images) @ classes.T, first_twins(classes))


def log_sum(logits: Floats) -> Floats:
    """log(sum(exp)) over the last axis. SciPy's takes several times as long on float32."""
    top = logits.max(axis=-1)
    total: Floats = top + np.log(np.exp(logits - top[..., None]).sum(axis=-1))
    return total


def softmax(logits: Floats) -> Floats:
    weights: Floats = np.exp(logits - logits.max(axis=-1, keepdims=True))
    weights /= weights.sum(axis=-1, keepdims=True)
    weights[weights < NEGLIGIBLE] = 0
    return weights
