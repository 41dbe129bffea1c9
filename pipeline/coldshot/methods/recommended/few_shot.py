"""`few_shot`: Gaussian classes anchored to the text, which count for more the more often the text is wrong."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from coldshot.methods.arrays import Floats, Indices, softmax, unit
from coldshot.methods.recommended.head import TINY, WIDTH, Head, discriminant, round_shape, text_anchors

TEXT_SHOTS = 3.0  # how many images a class's text is worth
WEIGHT = 0.1
UNTAUGHT_WEIGHT = 0.3
MOST_ODDS = 5.0


class Examples(NamedTuple):
    """Labelled images: their plain unit vectors (n, d), their means over views, and each view less its mean (m, d)."""

    plain: Floats
    means: Floats
    spread: Floats
    labels: Indices

    @classmethod
    def of(cls, views: Floats, labels: Indices) -> Self:
        """`views` is (n, V, d), with the plain view first. That one counts twice."""
        views = unit(views)
        means = (views.sum(axis=1) + views[:, 0]) / (views.shape[1] + 1)
        spread = (views - means[:, None])[:, : views.shape[1] * (views.shape[1] > 1)]
        return cls(views[:, 0], means, spread.reshape(-1, views.shape[2]), labels)

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        return cls._make(np.concatenate(arrays) for arrays in zip(*parts, strict=True))

    def class_sums(self, count: int, centre: Floats | float = 0) -> tuple[Floats, Floats]:
        """Each class's sum (K, d) of means, less `centre`, and its number of images (K,)."""
        sums = np.zeros((count, self.means.shape[1]), np.float32)
        np.add.at(sums, self.labels, self.means - centre)
        return sums, np.bincount(self.labels, minlength=count).astype(np.float32)


def fit_few_shot(examples: Examples, logits: Floats, classes: Floats) -> Head:
    """`logits` (n, K) are zero_shot's for the examples, and `classes` (K, d) its class vectors."""
    labels, centre = examples.labels, examples.means.mean(axis=0)
    sums, counts = examples.class_sums(len(classes), centre)
    taught, centred = counts > 0, examples.means - centre
    if taught.sum() < 2:
        return Head.neutral(classes)
    anchors = text_anchors(classes, sums, counts)
    means = (sums + TEXT_SHOTS * anchors) / (counts + TEXT_SHOTS)[:, None]
    if not taught.all():
        means[~taught] += _borrowed(classes, counts, means - anchors)

    within = centred - sums[labels] / counts[labels, None]
    scatter = within.T @ within + examples.spread.T @ examples.spread / 2
    freedom = max(1, len(labels) - int(taught.sum()) + len(examples.spread) // 3)
    shrinkage = (WIDTH / freedom) ** 0.5
    variance = float(((centred - anchors[labels]) ** 2).sum()) / WIDTH / len(labels) + TINY
    weights, bias = discriminant(means, round_shape(scatter, shrinkage) * (variance / (1 + shrinkage)), centre)

    # zero_shot has not seen the examples, so they tell how often it errs, even at one to a class.
    right = float(softmax(logits)[np.arange(len(labels)), labels].sum())
    odds = min((len(labels) - right + 0.2) / (right + 1), MOST_ODDS)
    typical_shots = 1 / float((1 / counts[taught]).mean())
    weight = WEIGHT * odds * typical_shots**0.5 * np.where(taught, 1, UNTAUGHT_WEIGHT).astype(np.float32)
    return Head(weight[:, None] * weights, weight * bias, taught, temperature=1 + 2 * odds, blends=True)


def _borrowed(classes: Floats, counts: Floats, errors: Floats) -> Floats:
    """The anchors' errors for the classes without images, by ridge regression on the texts of those with some."""
    offsets, taught = classes - counts @ classes / counts.sum(), counts > 0
    known = offsets[taught]
    ridge = float((known**2).sum(axis=1).mean()) + TINY
    gram = known.T @ known + ridge * np.eye(known.shape[1], dtype=np.float32)
    borrowed: Floats = offsets[~taught] @ np.linalg.solve(gram, known.T @ errors[taught])
    return borrowed
