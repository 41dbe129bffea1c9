"""Labelled images, in the form that the methods learn from."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from coldshot.methods.arrays import Floats, Indices, unit


class Examples(NamedTuple):
    plain: Floats  # (n, d): the unit vector of each image's plain view, which is what the text sees
    means: Floats  # (n, f): its features, as a mean over its views
    spread: Floats  # (m, f): each view's features, less that mean
    labels: Indices

    @classmethod
    def of(cls, views: Floats, labels: Indices, features: Floats | None = None) -> Self:
        """From vectors (n, V, d), with the plain view first. That one counts twice in the mean.

        Without `features` (n, V, f), those are the unit vectors.
        """
        views = unit(views)
        features, count = views if features is None else features, views.shape[1]
        means = (features.sum(axis=1) + features[:, 0]) / (count + 1)
        spread = (features - means[:, None])[:, : count if count > 1 else 0]
        return cls(views[:, 0], means, spread.reshape(-1, means.shape[1]), labels)

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        return cls._make(np.concatenate(arrays) for arrays in zip(*parts, strict=True))

    def class_sums(self, count: int, centre: Floats | float = 0) -> tuple[Floats, Floats]:
        """Each class's sum (K, f) of means, less `centre`, and its number of images (K,)."""
        sums = np.zeros((count, self.means.shape[1]), np.float32)
        np.add.at(sums, self.labels, self.means - centre)
        return sums, np.bincount(self.labels, minlength=count).astype(np.float32)
