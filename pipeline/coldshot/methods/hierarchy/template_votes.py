"""Each single template's best class, without scoring most of the classes.

A class's vector under a template is the class's mean, plus a part that every class shares, which changes no
ranking, plus a remainder. An image's product with the remainder is computed in the few directions that hold most
of both, and bounded by Cauchy-Schwarz in the rest. A class is scored in full only if that bound reaches, under
some template, the score of the image's likeliest classes.
"""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from coldshot.methods.arrays import Floats, Indices, ensemble, unit
from coldshot.methods.hierarchy.consistency import votes
from coldshot.methods.ranking import best_classes
from coldshot.methods.ties import first_twins

RANK_SHARES = (1 / 24, 1 / 12, 1 / 6, 1 / 3)  # the numbers of directions to try, as shares of the vectors' width
LIKELIEST = 2  # classes that are scored in full first, to give the score to beat
ROUNDING = 1e-5  # a bound this close to the score to beat still keeps its class
TRIAL_IMAGES = 128  # enough to tell how many classes a bound rules out
BLOCK_SCORES = 2**19  # so that a block's scores stay in the CPU's cache
LEAST_SIZE = 4  # with fewer images or prompts than this times the width, the set-up costs more than it could save
REMAINDERS_SAMPLED = 8192  # enough to find their main directions
GATHER_COST = 2.5  # scoring chosen pairs costs about this many times as much, for each, as scoring all


class Bound:
    """`texts` (m, d) and `members` (T, K) are as for `ensemble`. `directions` (d, r) is orthonormal."""

    def __init__(self, texts: Floats, members: Indices, directions: Floats) -> None:
        self._texts, self._members, self._directions = texts, members, directions
        self._means = ensemble(texts, members, renormalise=False)
        split = [(shared, self._project(rest, -1)) for shared, rest in _remainders(texts, members, self._means)]
        self._shared, self._remainders = np.stack([shared for shared, _ in split]), [rest for _, rest in split]

    def votes(self, images: Floats) -> NDArray[np.int32]:
        images = unit(images)
        best = self._best(images, self.candidates(images))[0]
        return np.take_along_axis(self._twins, best, axis=0)

    @cached_property
    def _twins(self) -> NDArray[np.int32]:
        """(K, T): under each template, the first class that has the same text."""
        return np.stack([first_twins(unit(self._texts[rows])) for rows in self._members], axis=1, dtype=np.int32)

    def candidates(self, images: Floats) -> NDArray[np.bool_]:
        """(n, K): the classes that may be some template's best for each unit image."""
        base = images @ self._means.T
        kept = np.zeros(base.shape, bool)
        np.put_along_axis(kept, best_classes(base, LIKELIEST), True, axis=1)
        to_beat = self._best(images, kept)[1] - images @ self._shared.T
        step = max(1, BLOCK_SCORES // base.shape[1])
        for block in (slice(at, at + step) for at in range(0, len(images), step)):
            factors, lead = self._project(images[block], 0), np.full_like(base[block], -np.inf)
            for template, remainders in enumerate(self._remainders):
                factors[:, -1] = to_beat[block, template]
                np.maximum(lead, factors @ remainders.T, out=lead)
            kept[block] |= base[block] + lead >= -ROUNDING
        return kept

    def _project(self, vectors: Floats, last: float) -> Floats:
        """(n, r + 2): the part in the directions, the length of the rest, and a place for the score to beat."""
        inside = vectors @ self._directions
        outside = np.linalg.norm(vectors - inside @ self._directions.T, axis=1)
        return np.column_stack([inside, outside, np.full_like(outside, last)])

    def _best(self, images: Floats, kept: NDArray[np.bool_]) -> tuple[NDArray[np.int32], Floats]:
        """(n, T): each template's best class among those kept, and its score."""
        shape = (len(images), len(self._members))
        classes, best = np.zeros(shape, np.int32), np.full(shape, -np.inf, np.float32)
        for number, column in enumerate(np.ascontiguousarray(kept.T)):
            if len(rows := np.flatnonzero(column)):
                scores, before = images[rows] @ unit(self._texts[self._members[:, number]]).T, best[rows]
                classes[rows], best[rows] = np.where(scores > before, number, classes[rows]), np.maximum(scores, before)
        return classes, best


class Voter:
    """Takes the bound that saves most on a sample of the images, or none. The votes are the same."""

    def __init__(self, texts: Floats, members: Indices, sample: Floats, count: int) -> None:
        self._texts, self._members, width = texts, members, texts.shape[1]
        self.bound: Bound | None = None
        if min(count, members.size) < LEAST_SIZE * width:
            return
        sample, least = unit(sample), 1.0
        directions, trial = _directions(texts, members, sample), sample[:: max(1, len(sample) // TRIAL_IMAGES)]
        for share in RANK_SHARES:
            if share < least:
                bound = Bound(texts, members, np.ascontiguousarray(directions[:, : int(share * width)]))
                if (cost := share + GATHER_COST * bound.candidates(trial).mean()) < least:
                    self.bound, least = bound, cost

    def __call__(self, images: Floats) -> NDArray[np.int32]:
        """(n, T): the best class of each image (n, d) under each template."""
        if self.bound:
            return self.bound.votes(images)
        return votes(images, (unit(self._texts[rows]) for rows in self._members))


def _remainders(texts: Floats, members: Indices, means: Floats) -> Iterator[tuple[Floats, Floats]]:
    for rows in members:
        offsets = unit(texts[rows]) - means
        yield (shared := offsets.mean(axis=0)), offsets - shared


def _directions(texts: Floats, members: Indices, images: Floats) -> Floats:
    """(d, d): an orthonormal basis, whose first columns hold most of the images and the remainders."""
    means, step = ensemble(texts, members, renormalise=False), max(1, members.size // REMAINDERS_SAMPLED)
    rests = np.concatenate([rest[at % step :: step] for at, (_, rest) in enumerate(_remainders(texts, members, means))])
    spread = sum(rows.T @ rows / max(np.square(rows).sum(), 1e-12) for rows in (images - images.mean(axis=0), rests))
    spread += np.outer(images.mean(axis=0), images.mean(axis=0))
    return np.asarray(np.linalg.eigh(spread.astype(np.float64))[1][:, ::-1], np.float32)
