"""`transductive`: Gaussian classes anchored to the text, fitted to unlabelled images. Their sizes are estimated."""

import numpy as np

from coldshot.methods.arrays import Floats, softmax
from coldshot.methods.recommended.head import TINY, WIDTH, Head, discriminant, round_shape, text_anchors

ROUNDS = 6
TEXT_IMAGES = 6.0  # how many images a class's text is worth
WEIGHT = 0.08
SHRINKAGE = 30.0
SIZE_WEIGHT, SIZE_FLOOR = 3.0, 3.0
SIZE_CAP = 2.0  # times the mean size, or a class that the text favours would go on to take every image
HALF_TRUST = 3.0  # with this many other images in a typical image's class, the correction counts for half
BALANCING_STEPS = 30
HALF_FIRM = 5.0


def sample_size(classes: int) -> int:
    """The most images to fit on. The head then serves any number, so time and memory stay linear in them."""
    return min(100_000, 2**26 // classes)


def fit_transductive(images: Floats, logits: Floats, classes: Floats, proportions: Floats | None = None) -> Head:
    """From unit images (n, d), zero_shot's logits (n, K) and class vectors. Only declared `proportions` are forced."""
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
        head = Head(weight * weights, weight * bias + prior, head.taught).with_proportions(proportions)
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
