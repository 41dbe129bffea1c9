"""Making tied classes tie exactly, so that the earlier one always wins.

Classes with the same text are twins, and should get the same score. A matrix product does not promise that: its last
bit depends on the BLAS kernel, the column and the batch. Only twins are levelled, so no other score moves.
"""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

SAME_VECTOR = 1e-6  # twins' unit vectors differ by rounding at most, in each coordinate
SAME_SCORE = 1e-3  # twins whose logits are further apart than this have been told apart, as by shots


def first_twins(vectors: NDArray[np.float32]) -> NDArray[np.intp]:
    """For each of the vectors (K, d), the first row that is the same as it."""
    # Sorting by a projection makes twins neighbours. The sum is NumPy's own, which treats every row alike.
    probe = np.cos(np.arange(vectors.shape[1], dtype=np.float64) ** 2)
    keys = np.einsum("kd,d->k", vectors, probe)
    order = np.argsort(keys, kind="stable")
    near = np.flatnonzero(np.diff(keys[order]) <= SAME_VECTOR * vectors.shape[1])
    starts = np.ones(len(vectors), bool)
    starts[near + 1] = np.abs(vectors[order[near]] - vectors[order[near + 1]]).max(axis=1) > SAME_VECTOR
    first = np.empty_like(order)
    first[order] = np.minimum.reduceat(order, np.flatnonzero(starts))[starts.cumsum() - 1]
    return first


def level(scores: NDArray[np.float32], first: NDArray[np.intp], within: float = SAME_SCORE) -> NDArray[np.float32]:
    """Raise, in place, the scores (n, K) that are within a hair of a twin's to that one. `first` is `first_twins`."""
    for leader in np.unique(first[first != np.arange(len(first))]):
        twins, rows = np.flatnonzero(first == leader), np.arange(len(scores))
        for higher, lower in pairwise(twins[np.argsort(-scores[:, twins], axis=1)].T):
            above, own = scores[rows, higher], scores[rows, lower]
            scores[rows, lower] = np.where(own >= above - within, above, own)
    return scores
