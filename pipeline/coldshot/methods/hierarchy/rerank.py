"""Re-ranking by a hierarchy: Algorithm 2 and Appendix E of Hierarchy-CLIP (Ge et al. 2023)."""

import numpy as np
from numpy.typing import NDArray

from coldshot.methods.arrays import Floats, Indices


def class_scores(cosines: Floats, owners: Indices, count: int) -> Floats:
    """(n, K): each class's greatest cosine (n, m) over its phrases, or NaN if it has none. `owners` (m,) is sorted."""
    placed, starts = np.unique(owners, return_index=True)
    scores = np.full((len(cosines), count), np.nan, np.float32)
    scores[:, placed] = np.maximum.reduceat(cosines, starts, axis=1)
    return scores


def rerank(best: Indices, scores: Floats, k: int) -> Indices:
    """Put the first k of each image's `best` classes in the order of their `scores` (n, K). Ties keep their order.

    A class whose score is NaN holds its place, and the others are sorted round it. Scoring its bare name would not
    be fair: the others get the best of several tries, in phrases whose cosines run higher or lower than a name's.
    """
    own = np.take_along_axis(scores, best[:, :k], axis=1)
    # Both orders end with the places of the classes that have no score, which therefore stay.
    places = np.argsort(np.isnan(own), axis=1, kind="stable")
    order = np.argsort(-own, axis=1, kind="stable")
    reranked = best.copy()
    np.put_along_axis(reranked, places, np.take_along_axis(best, order, axis=1), axis=1)
    return reranked


def rare_nodes(norms: Floats, quantile: float) -> NDArray[np.bool_]:
    """Which nodes to prune, from the norms (m, T) of their text vectors. A rare word's norm varies little."""
    variances = norms.var(axis=1, dtype=np.float64)
    return np.asarray(variances < np.quantile(variances, quantile))
