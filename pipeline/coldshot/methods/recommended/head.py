"""A linear correction to zero_shot's logits, and the Gaussian model that few_shot and transductive fit it by."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from coldshot.methods.arrays import TINY, Floats, Indices, log_sum
from coldshot.methods.ties import first_twins, level

# A variance is the total over this many features, whatever the model's width. Taken over the real width, a wider
# model's log-likelihoods would grow with no more to tell.
WIDTH = 768


class Seen(NamedTuple):
    """One view of some images: the `features` (n, f) that a head learns from, and zero_shot's `logits` (n, K).

    The features start with the image's unit vector, which is all that the text sees, and may go on with more.
    """

    features: Floats
    logits: Floats


class Head(NamedTuple):
    weights: Floats  # (K, f)
    bias: Floats  # (K,)
    taught: NDArray[np.bool_]  # (K,): the classes that had images to learn from
    twins: Indices  # (K,): the first class that has the same text
    temperature: float = 1.0
    blends: bool = False  # it has learnt from several views of each image, and answers from several too

    @classmethod
    def neutral(cls, classes: Floats) -> Self:
        """The head that changes nothing, for class vectors (K, d)."""
        taught = np.ones(len(classes), bool)
        return cls(np.zeros_like(classes), np.zeros_like(classes[:, 0]), taught, first_twins(classes))

    def with_proportions(self, proportions: Floats | None) -> Self:
        """Bayes' rule, for class proportions that the user has declared."""
        if proportions is None:
            return self
        prior: Floats = np.log(proportions * len(proportions))
        return self._replace(bias=self.bias + np.float32(self.temperature) * prior)

    def correct(self, features: Floats, logits: Floats) -> Floats:
        """Corrected logits (n, K), from the two parts of a `Seen`."""
        corrected = logits + self.bias
        if self.weights.any():
            corrected += features[:, : self.weights.shape[1]] @ self.weights.T
        if not self.taught.all():
            # Every image is nearer to other images than to a text, so the taught classes would win them all.
            # The text alone therefore shares the probability between the taught and the rest.
            for group in (np.flatnonzero(self.taught), np.flatnonzero(~self.taught)):
                corrected[:, group] += (log_sum(logits.take(group, 1)) - log_sum(corrected.take(group, 1)))[:, None]
        corrected /= self.temperature
        return level(corrected, self.twins)


def text_anchors(classes: Floats, sums: Floats, counts: Floats) -> Floats:
    """(K, f): where each class's text puts its mean, about the mean image.

    `sums` (K, f) add up the centred features of each class's `counts` images. A text says nothing of the features
    that go beyond its own width.
    """
    offsets = np.pad(classes - counts @ classes / counts.sum(), [(0, 0), (0, sums.shape[1] - classes.shape[1])])
    slope = float((sums * offsets).sum() / (counts @ (offsets**2).sum(axis=1) + TINY))
    anchors: Floats = max(slope, 0.0) * offsets
    return anchors


def discriminant(means: Floats, covariance: Floats, centre: Floats) -> tuple[Floats, Floats]:
    """The weights and bias of the log-likelihoods of Gaussians at `centre + means` that share a covariance."""
    weights = np.linalg.solve(covariance, means.T).T.astype(np.float32)
    return np.ascontiguousarray(weights), -(weights * (centre + means / 2)).sum(axis=1, dtype=np.float32)


def round_shape(scatter: Floats, identity: float) -> Floats:
    """A scatter matrix at a variance of 1, plus so many times the identity."""
    shape: Floats = scatter / (scatter.trace() / WIDTH + TINY) + identity * np.eye(len(scatter), dtype=np.float32)
    return shape
