"""`transductive`: Gaussian classes anchored to the text, fitted to unlabelled images. Their sizes are estimated."""

import numpy as np

from coldshot.methods.arrays import TINY, Floats, softmax
from coldshot.methods.recommended.evidence import Evidence
from coldshot.methods.recommended.head import WIDTH, Head, discriminant, round_shape, text_anchors

ROUNDS = 6  # of expectation and maximisation
TEXT_IMAGES = 6.0  # how many images a class's text is worth, in its mean
WEIGHT = 0.08  # of the log-likelihood beside zero_shot's logit
SHRINKAGE = 30.0  # of the covariance towards a sphere: guessed labels tell little of its shape
SIZE_WEIGHT = 3.0  # of the log of a class's estimated size, when the sizes look wholly uneven
SIZE_FLOOR = 3.0  # images added to each size, so that no class is ruled out
SIZE_CAP = 2.0  # times the mean size, or a class that the text favours would go on to take every image
HALF_TRUST = 3.0  # with this many other images in a typical image's class, the correction counts for half
BALANCING_STEPS = 30  # of Sinkhorn's iteration, towards declared proportions
HALF_FIRM = 5.0  # a class that should have this many images is held half as firmly to that number
MOST_IMAGES, MOST_SCORES = 100_000, 2**26  # to fit on. The head then serves any number, so time and memory stay linear


def sample_size(classes: int) -> int:
    return min(MOST_IMAGES, MOST_SCORES // classes)


def fit(evidence: Evidence) -> Head:
    sample = evidence.unlabelled(sample_size(len(evidence.classes)))
    return fit_transductive(*sample, evidence.classes, evidence.proportions)


def fit_transductive(images: Floats, logits: Floats, classes: Floats, proportions: Floats | None = None) -> Head:
    """From features (n, f), zero_shot's logits (n, K) and class vectors. Only declared `proportions` are forced."""
    centre, head = images.mean(axis=0), Head.neutral(classes).with_proportions(proportions)
    centred = images - centre
    total = centred.T @ centred
    votes = np.bincount(logits.argmax(axis=1))
    others = float(votes @ (votes - 1)) / len(images)
    trust = others**2 / (others**2 + HALF_TRUST**2)
    for _ in range(ROUNDS):
        if proportions is not None:
            head = _balanced(head, images, logits, proportions)
        shares = softmax(head.correct(images, logits))
        sums, counts = shares.T @ centred, shares.sum(axis=0)
        means = (sums + TEXT_IMAGES * text_anchors(classes, sums, counts)) / (counts + TEXT_IMAGES)[:, None]
        scatter = total - (means.T * counts) @ means
        variance = max(float(scatter.trace()) / WIDTH / len(images), TINY)
        weights, bias = discriminant(means, round_shape(scatter, SHRINKAGE) * (variance / SHRINKAGE), centre)
        # A class without images would take a part of one with many. So the less even the sizes look,
        # the less the clusters count, and the more the sizes.
        evenness = _evenness(counts) if proportions is None else 1.0
        sizes = np.log(np.minimum(counts, SIZE_CAP * counts.mean()) + SIZE_FLOOR)
        weight, prior = trust * WEIGHT * evenness, trust * SIZE_WEIGHT * (1 - evenness) * sizes
        head = Head(weight * weights, weight * bias + prior, head.taught, head.twins).with_proportions(proportions)
    if proportions is not None:
        head = _balanced(head, images, logits, proportions)
    return head._replace(temperature=1 + trust)  # having learnt from its own answers, it is too sure of them


def _evenness(counts: Floats) -> float:
    """The effective number of classes, as a share of the most that there could be."""
    shares = counts / counts.sum()
    return min(1.0, float(np.exp(-shares @ np.log(shares + TINY)) / min(len(counts), counts.sum())))


def _balanced(head: Head, images: Floats, logits: Floats, proportions: Floats) -> Head:
    """Shift the bias towards the proportions (Sinkhorn), the less firmly the fewer images a class should have."""
    shares, factors, wanted = (
        softmax(head.correct(images, logits)),
        np.ones_like(proportions),
        len(images) * proportions,
    )
    for _ in range(BALANCING_STEPS):
        counts = (1 / (shares @ factors)) @ shares + TINY
        factors = (wanted / counts) ** (wanted**2 / (wanted**2 + HALF_FIRM**2))
    return head._replace(bias=head.bias + np.log(factors))
