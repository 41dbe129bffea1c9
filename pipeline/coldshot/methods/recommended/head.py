"""A linear correction to zero_shot's logits, which is all that a recommended method learns."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from coldshot.methods.arrays import Floats, Indices, log_sum
from coldshot.methods.ties import first_twins, level


class Seen(NamedTuple):
    """One view of some images: the `features` (n, f) that a head learns from, and zero_shot's `logits` (n, K).

    The features start with the image's unit vector, which is all that the text sees, and may go on with its detail.
    """

    features: Floats
    logits: Floats

    def take(self, rows: slice | Indices) -> Self:
        return type(self)(self.features[rows], self.logits[rows])


class Head(NamedTuple):
    weights: Floats  # (K, f)
    bias: Floats  # (K,)
    taught: NDArray[np.bool_]  # (K,): the classes that had shots
    twins: Indices  # (K,): the first class that has the same text
    temperature: float = 1.0
    blends: bool = False  # it has learnt from several views of each image, and answers from several too
    prior: Floats | None = None  # (K,): added last, for the classes' sizes
    grouping: float = 1.0  # how far the text alone decides between the taught classes and the rest
    plain_weights: Floats | None = None  # (K, d) and (K,): for images that come without their detail
    plain_bias: Floats | None = None
    fence: Floats | None = None  # from `strays.fit_fence`, if it has seen a folder

    @classmethod
    def neutral(cls, classes: Floats) -> Self:
        """The head that changes nothing, for class vectors (K, d)."""
        taught = np.ones(len(classes), bool)
        return cls(np.zeros_like(classes), np.zeros_like(classes[:, 0]), taught, first_twins(classes))

    @property
    def uses_detail(self) -> bool:
        return self.plain_weights is not None

    def with_prior(self, logits: NDArray[np.floating]) -> Self:
        return self._replace(prior=(logits if self.prior is None else self.prior + logits).astype(np.float32))

    def with_proportions(self, proportions: Floats | None) -> Self:
        """Bayes' rule, for class proportions that the user has declared."""
        return (
            self if proportions is None else self.with_prior(self.temperature * np.log(proportions * len(proportions)))
        )

    def correct(self, features: Floats, logits: Floats) -> Floats:
        """Corrected logits (n, K), from the two parts of a `Seen`."""
        weights, bias = self.weights, self.bias
        if features.shape[1] < weights.shape[1]:
            assert self.plain_weights is not None
            assert self.plain_bias is not None
            weights, bias = self.plain_weights, self.plain_bias
        corrected = logits + bias
        if weights.any():
            corrected += features[:, : weights.shape[1]] @ weights.T
        if self.grouping and not self.taught.all():
            # Every image is nearer to other images than to a text, so the taught classes would win them all.
            # The text alone therefore shares the probability between the taught and the rest.
            for group in (np.flatnonzero(self.taught), np.flatnonzero(~self.taught)):
                lost = log_sum(logits.take(group, 1)) - log_sum(corrected.take(group, 1))
                corrected[:, group] += self.grouping * lost[:, None]
        if self.prior is not None:
            corrected += self.prior
        corrected /= self.temperature
        return level(corrected, self.twins)
