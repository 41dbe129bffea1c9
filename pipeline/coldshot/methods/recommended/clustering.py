"""Fitting the Gaussian classes to unlabelled images by EM, for `transductive` and `semi_supervised`."""

from itertools import cycle, islice
from typing import NamedTuple

import numpy as np

from coldshot.methods.arrays import TINY, Floats, softmax
from coldshot.methods.recommended.evidence import Evidence
from coldshot.methods.recommended.few_shot import TEMPERATURE_PER_WEIGHT, Labelled
from coldshot.methods.recommended.gaussians import Gaussians
from coldshot.methods.recommended.head import Head, Seen
from coldshot.methods.recommended.reliability import MOST_ODDS

ROUNDS, SETTLED = 16, 1e-4  # EM ends after so many rounds, or once under this share of an image moves in one
TEXT_IMAGES, SHOT_IMAGES = 6.0, 3.0  # how many images a class's text is worth in its mean, and how many a shot is
WEIGHT = 0.3  # of the log-likelihood beside zero_shot's logit, where that is wrong at even odds
SOFTENING = 1.75  # the temperature at which an image is shared among the classes, so that it can still change sides
HALF_SHOTS = 16.0  # with this many shots of each class, their own means count as much as those that EM finds
UNEVEN_POWER = 4  # and EM's count for less by this power of how even the sizes look
SIZE_WEIGHT = 3.0  # of the log of a class's estimated size, when the sizes look wholly uneven
SIZE_FLOOR = 3.0  # images added to each size, so that no class is ruled out
SIZE_CAP = 4.0  # times the mean size, or a class that the text favours would go on to take every image
BALANCING_STEPS = 30  # of Sinkhorn's iteration, towards declared proportions
HALF_FIRM = 5.0  # a class that should have this many images is held half as firmly to that number
SHOTS_TEMPERATURE = 0.55  # added with shots. They and the images that follow them confirm each other


class Clusters(NamedTuple):
    head: Head
    means: Floats  # (K, f)
    weight: Floats  # (K,)
    sums: Floats  # (K, f): of the unlabelled images that each class has taken, less the centre
    sizes: Floats  # (K,): how many those are


class Clustering:
    """Any `shots` keep their labels. Only declared proportions are forced."""

    def __init__(self, evidence: Evidence, shots: Labelled | None) -> None:
        self._images, self._shots, self._proportions = evidence.unlabelled(), shots, evidence.proportions
        self._gaussians = Gaussians(evidence.classes, [self._images.moments, *([shots.moments] if shots else [])])
        self._first, self._weight_of_shots = Head.neutral(evidence.classes), 0.0
        if shots:
            # The shots may be those that the text doubted most. So they tell only how far it errs beyond its doubt.
            odds = shots.reliability.odds * min(self._images.odds / shots.reliability.expected_odds, 1)
            self._weight_of_shots = shots.weight(min(odds, MOST_ODDS))
            self._first = shots.head(self._gaussians, self._weight_of_shots)._replace(temperature=1.0)
        self.start = self._first.with_proportions(self._proportions)

    def run(self, head: Head) -> Clusters:
        """From the answers of any head."""
        images, centre = self._images, self._gaussians.centre
        sums, sizes = dict[int, Floats](), dict[int, Floats]()  # of each block of images
        shares = np.zeros(1, np.float32)
        for number, block in islice(cycle(enumerate(images.blocks)), ROUNDS):
            before, shares = shares, softmax(self._balanced(head, block).correct(*block) / SOFTENING)
            sizes[number] = shares.sum(axis=0)
            sums[number] = shares.T @ block.features - sizes[number][:, None] * centre
            found = self._clusters(np.sum([*sums.values()], axis=0), np.sum([*sizes.values()], axis=0))
            head = found.head
            if len(images.blocks) == 1 and abs(shares - before).sum() < SETTLED * len(shares):
                break
        return found

    def shots_right(self, clusters: Clusters) -> int:
        """How many of the shots the clusters get right, by the unlabelled images alone."""
        assert self._shots
        seen, labels = self._shots.judged
        means = self._means(clusters.sums, clusters.sizes)
        weights, bias = self._gaussians.log_likelihoods(means, clusters.weight)
        answers = clusters.head._replace(weights=weights, bias=bias).correct(*seen).argmax(axis=1)
        return int((answers == labels).sum())

    def finished(self, clusters: Clusters) -> Head:
        head, first = clusters.head, self._first
        if self._shots and (least := float(self._shots.counts.min())):
            # In an uneven folder, EM drags the means of the rare classes into the common ones. The shots' stay put.
            kept = np.float32(1 - HALF_SHOTS / (least + HALF_SHOTS) * _evenness(clusters.sizes) ** UNEVEN_POWER)
            weights, bias = (
                head.weights + kept * (first.weights - head.weights),
                head.bias + kept * (first.bias - head.bias),
            )
            head = head._replace(weights=weights, bias=bias)
        head = self._gaussians.finished(self._balanced(head, self._images.seen), clusters.means, clusters.weight)
        temperature = 1 + TEMPERATURE_PER_WEIGHT * float(clusters.weight[0])
        temperature = (temperature + SHOTS_TEMPERATURE) / self._shots.sharpening if self._shots else temperature
        return head._replace(temperature=temperature, fence=self._images.fence)

    def _means(self, sums: Floats, counts: Floats) -> Floats:
        means: Floats = (sums + TEXT_IMAGES * self._gaussians.anchors(sums, counts)) / (counts + TEXT_IMAGES)[:, None]
        return means

    def _clusters(self, sums: Floats, sizes: Floats) -> Clusters:
        images, shots, trust = self._images, self._shots, self._images.trust
        if shots:
            means = self._means(
                sums + SHOT_IMAGES * shots.sums_about(self._gaussians.centre), sizes + SHOT_IMAGES * shots.counts
            )
        else:
            means = self._means(sums, sizes)
        # A class without images would take a part of one with many. So the less even the sizes look,
        # the less the clusters count, and the more the sizes.
        evenness = _evenness(sizes) if self._proportions is None else 1.0
        of_images = WEIGHT * trust * images.agreement**2 * evenness * images.odds
        weight = np.full_like(sizes, self._weight_of_shots + of_images)
        weights, bias = self._gaussians.log_likelihoods(means, weight)
        log_sizes = np.log(np.minimum(sizes, SIZE_CAP * sizes.mean()) + SIZE_FLOOR)
        prior = SIZE_WEIGHT * trust * (1 - evenness) ** 2 * log_sizes
        head = self._first._replace(weights=weights, bias=bias, grouping=1 - trust**2).with_prior(prior - prior.max())
        return Clusters(head.with_proportions(self._proportions), means, weight, sums, sizes)

    def _balanced(self, head: Head, images: Seen) -> Head:
        """Shift the prior towards the proportions (Sinkhorn), the less firmly the fewer images a class should have."""
        if self._proportions is None:
            return head
        shares, factors = softmax(head.correct(*images)), np.ones_like(self._proportions)
        wanted = len(shares) * self._proportions
        for _ in range(BALANCING_STEPS):
            counts = (1 / (shares @ factors)) @ shares + TINY
            factors = (wanted / counts) ** (wanted**2 / (wanted**2 + HALF_FIRM**2))
        return head.with_prior(np.log(factors))


def _evenness(counts: Floats) -> float:
    """The effective number of classes, as a share of the most that there could be."""
    shares = counts / counts.sum()
    return min(1.0, float(np.exp(-shares @ np.log(shares + TINY)) / min(len(counts), counts.sum())))
