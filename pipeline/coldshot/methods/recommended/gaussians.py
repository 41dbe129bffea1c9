"""The one model behind the methods that learn from images: a Gaussian for each class, anchored to its text.

The classes share a covariance. Its shape comes from images that should be alike: the shots of a class, the views of a
shot, and an unlabelled image and its neighbours. Guessed labels never shape it, as it would then confirm them.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg import inv

from coldshot.methods.arrays import TINY, Floats
from coldshot.methods.recommended.head import Head

# A variance is the total over this many features, whatever the model's width. Taken over the real width, a wider
# model's log-likelihoods would grow with no more to tell.
WIDTH = 768
SHRINKAGE = 0.5  # of the covariance towards a sphere, when its shape rests on WIDTH differences
DETAIL_WEIGHT, DETAIL_POWER = 2.0, 3.0  # beside the vector, it counts this times its relative signal to this power
USUAL_SIGNAL, USUAL_FREEDOM = 0.8, 5.0  # that signal where nothing tells it, and how many images this guess is worth
LEAST_SHARE, MOST_SIGNAL = 0.02, 1.1  # of the variance, between the classes; and of the signal. Both are noisy
NOISE = 1e-9  # detail whose variance is under this share of its square is constant, but for rounding


class Moments(NamedTuple):
    """What some images, labelled or not, tell of the features."""

    centre: Floats  # (f,)
    variances: Floats  # (f,)
    between: Floats  # (f,): the part of those that the classes explain, beyond chance
    spare: float  # how many images there are beyond one for each class, without which `between` tells nothing
    scatter: Floats  # (f, f): of differences within the classes
    freedom: float  # how many labelled images that is worth

    def first(self, count: int | None) -> Moments:
        """Of only the first features."""
        centre, variances, between, spare, scatter, freedom = self
        return Moments(centre[:count], variances[:count], between[:count], spare, scatter[:count, :count], freedom)


def between_classes(sums: Floats, counts: Floats, variances: Floats) -> tuple[Floats, float]:
    """`Moments.between` and `spare`, from each class's sum (K, f) of `counts` centred features."""
    size, classes = float(counts.sum()), float(np.minimum(counts, 1).sum())
    explained = (1 / np.maximum(counts, 1)) @ sums**2 / max(size - 1, 1)
    return explained - variances * np.float32((classes - 1) / max(size - 1, 1)), max(size - classes, 0)


def feature_scales(parts: Sequence[Moments], width: int) -> Floats:
    """(f,): they give the features a total variance of 1, which the vector and its detail share.

    Detail tells textures and terrains apart better than the vector does, and breeds far worse. So its share follows
    its signal: how much of its variance lies between the classes, beside how much of the vector's does.
    """
    variances = np.average([part.variances for part in parts], 0, [part.freedom for part in parts])
    scales = np.zeros(len(variances))
    scales[:width] = 1 / (variances[:width].sum() + TINY)
    if variances[width:].sum() > NOISE * (parts[0].centre[width:] ** 2).sum():
        evened = 1 / (variances[width:] + variances[width:].mean())  # a few channels of a tower are huge
        scales[width:] = evened / (evened @ variances[width:])
        votes = [(np.log(USUAL_SIGNAL), USUAL_FREEDOM)]
        for part in parts:
            between, total = (np.add.reduceat(scales * one, [0, width]) for one in (part.between, part.variances))
            vector, detail = np.maximum(between / (total + TINY), LEAST_SHARE)
            votes.append((np.log(detail / vector), part.spare))
        signal = min(
            np.exp(np.average([vote for vote, _ in votes], weights=[worth for _, worth in votes])), MOST_SIGNAL
        )
        scales[width:] *= (share := (DETAIL_WEIGHT * signal**DETAIL_POWER) ** 2)
        scales /= 1 + share
    return np.sqrt(scales).astype(np.float32)


class Gaussians:
    """All of the model but the classes' means, which are given as offsets (K, f) from `centre`."""

    def __init__(self, classes: Floats, parts: Sequence[Moments], width: int | None = None) -> None:
        """`classes` (K, d) are zero_shot's class vectors. The first of `parts` gives the centre."""
        self._classes, self._parts, self.centre = classes, parts, parts[0].centre[:width]
        cut = [part.first(width) for part in parts]
        self._scales = scales = feature_scales(cut, classes.shape[1])
        freedom, shape = sum(part.freedom for part in parts), np.zeros((len(scales),) * 2, np.float32)
        for part in cut:
            total = float(part.scatter.diagonal() @ scales**2) + TINY
            shape += part.scatter * np.float32(WIDTH * part.freedom / freedom / total)
        shape *= scales
        shape *= scales[:, None]
        self._shrinkage = SHRINKAGE * (WIDTH / freedom) ** 0.5
        shape[np.diag_indices_from(shape)] += self._shrinkage
        # Not a solve for each use: SciPy and NumPy each have their own threads, which in turns would halve the speed.
        self._precision: Floats = inv(shape.T, overwrite_a=True, check_finite=False, assume_a="pos")

    def anchors(self, sums: Floats, counts: Floats) -> Floats:
        """Where each class's text puts its mean. `sums` (K, f) add up each class's `counts` images, less the centre.

        A text says nothing of the detail.
        """
        width, total = self._classes.shape[1], counts.sum()
        offsets = self._classes - counts @ self._classes / total
        slope = float((sums[:, :width] * offsets).sum() / (counts @ (offsets**2).sum(axis=1) + TINY))
        anchors: Floats = np.tile(sums.sum(axis=0) / total, (len(sums), 1))
        anchors[:, :width] += max(slope, 0.0) * offsets
        return anchors

    def log_likelihoods(self, means: Floats, weight: Floats) -> tuple[Floats, Floats]:
        """Their weights (K, f) and bias (K,), each class's times its `weight`."""
        means = means[:, : len(self.centre)]
        weights = (means * self._scales) @ self._precision * self._scales
        weights *= (weight * WIDTH * (1 + self._shrinkage))[:, None]
        return np.ascontiguousarray(weights), -(weights * (self.centre + means / 2)).sum(axis=1, dtype=np.float32)

    def finished(self, head: Head, means: Floats, weight: Floats) -> Head:
        """With what the same means tell of an image that comes without detail."""
        if len(self.centre) == (width := self._classes.shape[1]):
            return head
        weights, bias = Gaussians(self._classes, self._parts, width).log_likelihoods(means, weight)
        return head._replace(plain_weights=weights, plain_bias=bias)
