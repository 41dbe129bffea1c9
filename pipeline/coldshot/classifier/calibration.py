"""What a labelled random sample can promise about the other images."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import bdtr, expit

from coldshot.methods.arrays import Floats, Indices

RISK = 0.1  # the chance, over samples, that the accepted images miss their precision
FIRST_ERRORS = (0, 3, 12)  # each sequence of tests starts where so many errors first become bearable
LINEAR_ODDS = 4  # log-odds count in full up to about this, and by their logarithm beyond
LEAST_SLOPE = 0.01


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
    sizes = np.arange(1, len(odds) + 1)
    # A test is made where one more error first becomes bearable, and on the whole sample.
    stops, bearable = [], 0
    for size in sizes:
        if bdtr(bearable, size, 1 - precision) <= level:
            stops.append(size)
            bearable += 1
    taken = np.searchsorted(-odds, -odds[np.array([*stops, len(odds)]) - 1], side="right")  # with their ties
    passed = bdtr(errors[taken - 1], taken, 1 - precision) <= level
    best = math.inf
    for start in FIRST_ERRORS:
        start = min(start, len(stops))
        if run := int(passed[start:].cumprod().sum()):
            best = min(best, float(odds[taken[start + run - 1] - 1]))
    return best
