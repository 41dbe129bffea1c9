"""`few_shot`: Gaussian classes from the shots, which count for more the more often the text is wrong."""

import math

import numpy as np

from coldshot.methods.arrays import TINY, Floats
from coldshot.methods.examples import Examples
from coldshot.methods.recommended.evidence import Evidence
from coldshot.methods.recommended.gaussians import Gaussians, Moments, between_classes
from coldshot.methods.recommended.head import Head, Seen
from coldshot.methods.recommended.reliability import reliability

TEXT_SHOTS = 3.0  # how many images a class's text is worth, in its mean
VIEW_WEIGHT = 0.5  # of a view in the covariance, beside an image: views of one image differ in fewer ways
VIEWS_PER_IMAGE = 3  # so many views count as one image, when judging how far the covariance can be trusted
WEIGHT = 0.1  # of the log-likelihood beside zero_shot's logit, at even odds and one shot
CORRECTION_WEIGHT = 0.005  # the same for shots that are corrections, at even odds that the second guess is wrong too
UNTAUGHT_WEIGHT = 0.3  # of those, for a class without shots, whose mean is only inferred
TEMPERATURE_PER_WEIGHT = 8.0  # the logits grow with the weight, and this keeps their softmax near the accuracy
# Well-known means need less of that. Half of this sharpening comes at so many shots of a typical class.
MOST_SHARPENING, HALF_SHARPENED = 1.5, 25.0
MOST_JUDGED, MOST_SCATTERED = 4096, 32768  # shots that tell the text's errors, and the covariance. All tell the means


def fit(evidence: Evidence) -> Head | None:
    """None without shots."""
    if not evidence.shots:
        return None
    head = Head.neutral(evidence.classes)
    if len(np.unique(evidence.shots.labels)) > 1:
        shots = Labelled(evidence.shots, evidence)
        gaussians, weight = Gaussians(evidence.classes, [shots.moments]), shots.weight(shots.reliability.cautious_odds)
        head = shots.head(gaussians, weight, finished=True)
    return head.with_proportions(evidence.proportions)


class Labelled:
    """What the shots tell. `sums` (K, f) add up the centred features of each class's `counts` shots."""

    def __init__(self, shots: Examples, evidence: Evidence) -> None:
        self._classes, size = evidence.classes, len(shots.labels)
        centre = shots.means.mean(axis=0, dtype=np.float64).astype(np.float32)
        self.sums, self.counts = shots.class_sums(len(self._classes), centre)
        self.taught = self.counts > 0
        self.usual = 1 / float((1 / self.counts[self.taught]).mean())  # the number of shots of a class that has some

        judged = _evenly(size, MOST_JUDGED)
        self.judged = Seen(shots.means[judged], evidence.see(shots.plain[judged]).logits), shots.labels[judged]
        self.reliability = reliability(self.judged[0].logits, self.judged[1])

        some = shots.only(_evenly(size, MOST_SCATTERED)) if size > MOST_SCATTERED else shots
        within = some.means - centre
        variances = np.einsum("nf,nf->f", within, within) / max(len(within) - 1, 1)
        within -= (self.sums / np.maximum(self.counts, 1)[:, None])[some.labels]
        scatter = within.T @ within + some.spread.T @ some.spread * VIEW_WEIGHT
        freedom = max(1, len(within) - int(self.taught.sum()) + len(some.spread) // VIEWS_PER_IMAGE)
        self.moments = Moments(centre, variances, *between_classes(self.sums, self.counts, variances), scatter, freedom)

    def weight(self, odds: float) -> float:
        """Of the log-likelihoods, where the text is wrong at these odds."""
        found = self.reliability
        return math.sqrt(self.usual) * (
            WEIGHT * odds * found.typical + CORRECTION_WEIGHT * found.second_odds * (1 - found.typical)
        )

    @property
    def sharpening(self) -> float:
        """What the temperature is divided by."""
        square = float(np.median(self.counts)) ** 2
        return 1 + MOST_SHARPENING * square / (square + HALF_SHARPENED**2)

    def sums_about(self, centre: Floats) -> Floats:
        sums: Floats = self.sums + self.counts[:, None] * (self.moments.centre - centre)
        return sums

    def head(self, gaussians: Gaussians, weight: float, finished: bool = False) -> Head:
        sums = self.sums_about(gaussians.centre)
        anchors = gaussians.anchors(sums, self.counts)
        means = (sums + TEXT_SHOTS * anchors) / (self.counts + TEXT_SHOTS)[:, None]
        if not self.taught.all():
            means[~self.taught] += _borrowed(self._classes, self.counts, means - anchors)
        by_class = weight * np.where(self.taught, 1, UNTAUGHT_WEIGHT).astype(np.float32)
        weights, bias = gaussians.log_likelihoods(means, by_class)
        temperature = (1 + TEMPERATURE_PER_WEIGHT * weight) / self.sharpening
        head = Head.neutral(self._classes)._replace(
            weights=weights, bias=bias, taught=self.taught, temperature=temperature, blends=True
        )
        return gaussians.finished(head, means, by_class) if finished else head


def _evenly(size: int, most: int) -> np.ndarray:
    """A mask of at most so many rows, in no step that the order of the labels could share."""
    return np.random.default_rng(0).permutation(size) < most


def _borrowed(classes: Floats, counts: Floats, errors: Floats) -> Floats:
    """The anchors' errors for the classes without images, by ridge regression on the texts of those with some."""
    offsets, taught = classes - counts @ classes / counts.sum(), counts > 0
    known = offsets[taught]
    ridge = float((known**2).sum(axis=1).mean()) + TINY
    gram = known @ known.T + ridge * np.eye(len(known), dtype=np.float32)
    return np.asarray(offsets[~taught] @ known.T @ np.linalg.solve(gram, errors[taught]), np.float32)
