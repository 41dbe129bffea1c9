"""Labelled images, in the form that the methods learn from."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from coldshot.methods.arrays import Floats, Indices, unit


def features_of(vectors: Floats, detail: Floats | None = None) -> Floats:
    """What a head learns from: the unit vectors (..., d) and then, if there is any, their `detail` (..., d)."""
    return unit(vectors) if detail is None else np.concatenate([unit(vectors), detail], axis=-1)


class Examples(NamedTuple):
    plain: Floats  # (n, d): the unit vector of each image's plain view, which is what the text sees
    means: Floats  # (n, f): its features, as a mean over its views
    spread: Floats  # (m, f): each view's features, less that mean
    labels: Indices
    view_counts: Indices  # (n,): how many rows of `spread` are each image's

    @classmethod
    def of(cls, views: Floats, labels: Indices, detail: Floats | None = None) -> Self:
        """From vectors (n, V, d) and any `detail` of that shape. The plain view is first, and counts twice."""
        features, count = features_of(views, detail), views.shape[1]
        means = (features.sum(axis=1) + features[:, 0]) / (count + 1)
        spread = (features - means[:, None])[:, : count if count > 1 else 0]
        view_counts = np.full(len(labels), spread.shape[1])
        return cls(unit(views[:, 0]), means, spread.reshape(-1, means.shape[1]), labels, view_counts)

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        return cls._make(np.concatenate(arrays) for arrays in zip(*parts, strict=True))

    @property
    def has_detail(self) -> bool:
        return bool(self.means.shape[1] > self.plain.shape[1])

    def only(self, kept: NDArray[np.bool_]) -> Self:
        """The images for which `kept` (n,) is true."""
        rows: dict[str, Any] = {"spread": kept.repeat(self.view_counts)}
        return type(self)(*(array[rows.get(name, kept)] for name, array in self._asdict().items()))

    def without_detail(self) -> Self:
        width = self.plain.shape[1]
        return self._replace(means=self.means[:, :width], spread=self.spread[:, :width])

    def class_sums(self, count: int, centre: Floats | float = 0) -> tuple[Floats, Floats]:
        """Each class's sum (K, f) of means, less `centre`, and its number of images (K,)."""
        sums = np.zeros((count, self.means.shape[1]), np.float32)
        order = np.argsort(self.labels, kind="stable")
        taught, starts = np.unique(self.labels[order], return_index=True)
        for label, rows in zip(taught, np.split(order, starts[1:]), strict=False):
            sums[label] = (self.means[rows] - centre).sum(axis=0)
        return sums, np.bincount(self.labels, minlength=count).astype(np.float32)
