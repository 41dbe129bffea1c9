"""What a labelled random sample can promise about the other images."""

import math
from bisect import bisect_left
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import bdtr, expit

from coldshot.methods.arrays import Floats, Indices

RISK = 0.1  # the chance, over samples, that the accepted images miss their precision
FIRST_ERRORS = (0, 3, 12)  # each sequence of tests starts where so many errors first become bearable
LINEAR_ODDS = 4  # log-odds count in full up to about this, and by their logarithm beyond
LEAST_SLOPE = 0.01
LEAST_PERCENT = 50  # a lower precision is not worth telling
MOST_MORE = 5000  # nor is a need for more labels than this
TRIALS, FAILED_TRIALS = 20, 3  # made-up additions to a sample, and how many of them may fail to prove the precision


class Calibration(NamedTuple):
    """The log-odds of being right are `slope * odds + shift`. Answers whose odds reach `accept_from` are accepted.

    A label set holds the classes with `least_probability` or more; at 0, that is all of them.
    """

    slope: float
    shift: float
    accept_from: float
    least_probability: float

    def confidence(self, odds: Floats) -> NDArray[np.float64]:
        return np.asarray(expit(self.slope * _tempered(odds) + self.shift))


def _tempered(odds: Floats) -> NDArray[np.float64]:
    """One wrong answer at huge odds, often a wrong label, must not flatten all the others."""
    return LINEAR_ODDS * np.arcsinh(odds.astype(np.float64) / LINEAR_ODDS)


def platt(odds: Floats, right: NDArray[np.bool_]) -> tuple[float, float]:
    """A logistic fit, drawn a little towards no change. The slope stays positive, so the order of the images holds."""
    from scipy.optimize import minimize  # slow to import

    features, signs = np.stack([_tempered(odds), np.ones(len(odds))], axis=1), np.where(right, 1.0, -1.0)

    def loss(line: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        margins, change = signs * (features @ line), line - (1, 0)
        return np.logaddexp(0, -margins).sum() + change @ change / 2, change - (signs * expit(-margins)) @ features

    slope, shift = minimize(loss, (1, 0), jac=True, method="L-BFGS-B", bounds=[(LEAST_SLOPE, None), (None, None)]).x
    return float(slope), float(shift)


def probability_of(labels: Indices, candidates: Indices, probabilities: Floats) -> Floats:
    """(n,): 0 where the label is no candidate."""
    found: Floats = (probabilities * (candidates == labels[:, None])).sum(axis=1)
    return found


def conformal(truth: Floats, coverage: float) -> float:
    """The ceil((n + 1) coverage)-th greatest probability of a label, or 0 if the sample is too small for one."""
    place = math.ceil(round((len(truth) + 1) * coverage, 9))
    return float(np.sort(truth)[-place]) if place <= len(truth) else 0.0


def acceptance(odds: Floats, right: NDArray[np.bool_], precision: float) -> float:
    """The least odds from which the sample proves the precision, or infinity.

    Fixed sequences of exact binomial tests, from the surest images down, each until its first failure. One early
    error would end a lone sequence, so three start at different depths and share the risk.
    """
    if not len(odds):
        return math.inf
    order = np.argsort(-odds, kind="stable")
    odds, errors, level = odds[order], (~right[order]).cumsum(), RISK / len(FIRST_ERRORS)
    # A test is made where one more error first becomes bearable, and on the whole sample.
    stops = _bearable_from(2 ** len(odds).bit_length(), 1 - precision, level)
    stops = stops[stops <= len(odds)]
    taken = np.searchsorted(-odds, -odds[np.append(stops, len(odds)) - 1], side="right")  # with their ties
    passed = bdtr(errors[taken - 1], taken, 1 - precision) <= level
    best = math.inf
    for start in FIRST_ERRORS:
        start = min(start, len(stops))
        if run := int(passed[start:].cumprod().sum()):
            best = min(best, float(odds[taken[start + run - 1] - 1]))
    return best


@cache
def _bearable_from(most: int, rate: float, level: float) -> Indices:
    """For 0, 1, 2 and more errors, the least size up to `most` at which so few disprove an error `rate`."""
    errors = np.arange(int(most * rate) + 1)
    low, high = errors.copy(), np.full(len(errors), most + 1)
    while (high - low > 1).any():
        middle = (low + high) // 2
        enough = bdtr(errors, middle, rate) <= level
        low, high = np.where(enough, low, middle), np.where(enough, middle, high)
    return high[high <= most]


def best_precision(odds: Floats, right: NDArray[np.bool_], wanted: float) -> tuple[float, float] | None:
    """The most precision under the `wanted` that a sample proves, to a whole percent, and the odds that it accepts."""
    shares = [percent / 100 for percent in range(math.ceil(round(100 * wanted, 9)) - 1, LEAST_PERCENT - 1, -1)]
    found = ((share, acceptance(odds, right, share)) for share in shares)
    return next(((share, least) for share, least in found if least < math.inf), None)


def more_needed(
    odds: Floats, right: NDArray[np.bool_], others: Floats, calibration: Calibration, precision: float
) -> tuple[int, float] | None:
    """How many more labels would probably let a sample prove the precision, and the odds that it would then accept.

    It tries made-up additions: images like the `others`, given by their odds, each right as often as the calibration
    expects. To repeat the sample's own answers would promise too much, as its surest few are often right by luck.
    None if MOST_MORE would not do. An image that can never be accepted has odds of minus infinity.
    """
    random = np.random.default_rng(0)
    more_odds = random.choice(np.sort(others), (TRIALS, MOST_MORE))
    more_right = random.random(more_odds.shape) < calibration.confidence(more_odds)

    def accepted_from(more: int) -> list[float]:
        trials = [(np.r_[odds, o[:more]], np.r_[right, r[:more]]) for o, r in zip(more_odds, more_right, strict=True)]
        return sorted(acceptance(o[o > -np.inf], r[o > -np.inf], precision) for o, r in trials)

    sizes = range(10, MOST_MORE + 1, 10)
    place = bisect_left(sizes, True, key=lambda more: accepted_from(more)[TRIALS - FAILED_TRIALS - 1] < math.inf)
    return (sizes[place], accepted_from(sizes[place])[TRIALS // 2]) if place < len(sizes) else None
