"""`transductive`: the Gaussian classes fitted to unlabelled images, by EM. Their sizes are estimated."""

from itertools import cycle, islice

import numpy as np

from coldshot.methods.arrays import TINY, Floats, softmax
from coldshot.methods.recommended.evidence import Evidence
from coldshot.methods.recommended.few_shot import TEMPERATURE_PER_WEIGHT, Labelled
from coldshot.methods.recommended.gaussians import Gaussians
from coldshot.methods.recommended.head import Head, Seen

ROUNDS = 16  # of expectation and maximisation
TEXT_IMAGES = 6.0  # how many images a class's text is worth, in its mean
SHOT_IMAGES = 3.0  # and a shot
WEIGHT = 0.3  # of the log-likelihood beside zero_shot's logit, where that is wrong at even odds
POWER = 1.0
AGREE = 2.0
HALF_SHOTS = 16.0
SOFT = 1.75
SIZE_WEIGHT = 3.0  # of the log of a class's estimated size, when the sizes look wholly uneven
SIZE_FLOOR = 3.0  # images added to each size, so that no class is ruled out
SIZE_CAP = 4.0  # times the mean size, or a class that the text favours would go on to take every image
BALANCING_STEPS = 30  # of Sinkhorn's iteration, towards declared proportions
HALF_FIRM = 5.0  # a class that should have this many images is held half as firmly to that number
EVEN = 1.0
GROUP = 2.0
SHOT_W = 1.0


def fit(evidence: Evidence) -> Head:
    return fit_to_images(evidence, None)


def fit_to_images(evidence: Evidence, shots: Labelled | None) -> Head:
    """From the answers of the text and any `shots`, which keep their labels. Only declared proportions are forced."""
    images, proportions = evidence.unlabelled(), evidence.proportions
    gaussians = Gaussians(evidence.classes, [images.moments, *([shots.moments] if shots else [])])
    start, trust, of_shots = Head.neutral(evidence.classes), images.trust, 0.0
    found: dict[int, tuple[Floats, Floats]] = {}  # the sums and counts of each block of images
    if shots:
        # The shots may be the images that the text doubted most. So they tell only how far it errs beyond its doubt.
        odds = min(shots.reliability.odds * min(images.odds / shots.reliability.expected_odds, 1), 5)
        of_shots = SHOT_W * shots.weight(odds)
        start = shots.head(gaussians, of_shots)._replace(temperature=1.0)
        worth = SHOT_IMAGES
        fixed = worth * shots.sums_about(gaussians.centre), worth * shots.counts
    head = start.with_proportions(proportions)
    for number, block in islice(cycle(enumerate(images.blocks)), ROUNDS):
        if proportions is not None:
            head = _balanced(head, block, proportions)
        shares = softmax(head.correct(*block) / SOFT)
        sizes = shares.sum(axis=0)
        found[number] = shares.T @ block.features - sizes[:, None] * gaussians.centre, sizes
        sums, sizes = (sum(parts) for parts in zip(*found.values(), strict=True))
        sums, counts = (sums + fixed[0], sizes + fixed[1]) if shots else (sums, sizes)
        means = (sums + TEXT_IMAGES * gaussians.anchors(sums, counts)) / (counts + TEXT_IMAGES)[:, None]
        # A class without images would take a part of one with many. So the less even the sizes look,
        # the less the clusters count, and the more the sizes.
        evenness = _evenness(sizes) ** EVEN if proportions is None else 1.0
        weight = np.full_like(
            sizes, of_shots + trust * images.agreement**AGREE * evenness * WEIGHT * images.odds**POWER
        )
        weights, bias = gaussians.log_likelihoods(means, weight)
        prior = trust * SIZE_WEIGHT * (1 - evenness) * np.log(np.minimum(sizes, SIZE_CAP * sizes.mean()) + SIZE_FLOOR)
        head = start._replace(weights=weights, bias=bias, grouping=1 - trust**GROUP).with_prior(prior - prior.max())
        head = head.with_proportions(proportions)
    if shots:
        least = float(shots.counts.min())
        kept = np.float32(least / (least + HALF_SHOTS))
        head = head._replace(
            weights=head.weights + kept * (start.weights - head.weights),
            bias=head.bias + kept * (start.bias - head.bias),
        )
    if proportions is not None:
        head = _balanced(head, images.seen, proportions)
    return gaussians.finished(head, means, weight)._replace(temperature=1 + TEMPERATURE_PER_WEIGHT * float(weight[0]))


def _evenness(counts: Floats) -> float:
    """The effective number of classes, as a share of the most that there could be."""
    shares = counts / counts.sum()
    return min(1.0, float(np.exp(-shares @ np.log(shares + TINY)) / min(len(counts), counts.sum())))


def _balanced(head: Head, images: Seen, proportions: Floats) -> Head:
    """Shift the prior towards the proportions (Sinkhorn), the less firmly the fewer images a class should have."""
    shares, factors = softmax(head.correct(*images)), np.ones_like(proportions)
    wanted = len(shares) * proportions
    for _ in range(BALANCING_STEPS):
        counts = (1 / (shares @ factors)) @ shares + TINY
        factors = (wanted / counts) ** (wanted**2 / (wanted**2 + HALF_FIRM**2))
    return head.with_prior(np.log(factors))
