"""Choosing each class name's sense by the company that it keeps."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from coldshot.methods.arrays import Floats

FIT_WEIGHT = 2.0
NEARNESS = 2.0
SMOOTHING = 0.01
NO_SENSE_SCORE = 0.0
ROUNDS = 3
MAX_COMPANY = 2048  # classes that each class is compared with, so that time stays linear


class Sense(NamedTuple):
    """`prior` is in log-odds, and infinite for a sense that is known to be right."""

    noun: int
    ancestors: Sequence[int]
    prior: float


def sense_probabilities(
    options: Sequence[Sequence[Sense]], shares: Mapping[int, float], names: Floats
) -> list[NDArray[np.float64]]:
    """For each class, the probability of each of its senses, and lastly that none is right.

    `names` (K, d) are the unit vectors of the class names, and `shares` the part of the whole tree under each noun.
    A sense fits if the other classes lie under its ancestors more often than nouns at large do:

        fit = mean over ancestors a of log((m_a + e) / (share_a + e))

    m_a is the weighted share of the other classes under a, by their present probabilities. Half of the weight is
    spread evenly, and half goes to the names whose vectors are nearest.
    """
    company = [k for k, senses in enumerate(options) if senses]
    company = company[:: max(1, -(-len(company) // MAX_COMPANY))]
    vectors, members = names[company], np.array(company)
    nouns = dict.fromkeys(noun for k in company for sense in options[k] for noun in (sense.noun, *sense.ancestors))
    rows = {noun: row for row, noun in enumerate(nouns)}  # and a last row, of zeros, for every other noun

    beliefs = [_softmax([sense.prior for sense in senses]) for senses in options]
    unsure = [k for k, senses in enumerate(options) if senses and np.isfinite(senses[0].prior)]
    for _ in range(ROUNDS):
        under = np.zeros((len(rows) + 1, len(company)), np.float32)
        for column, k in enumerate(company):
            for sense, belief in zip(options[k], beliefs[k], strict=False):
                under[[rows[noun] for noun in (sense.noun, *sense.ancestors)], column] += belief
        for k in unsure:
            weights, scores = _weights(vectors @ names[k], members != k), []
            for sense in options[k]:
                found = under[[rows.get(noun, -1) for noun in sense.ancestors]] @ weights
                expected = np.array([shares[noun] for noun in sense.ancestors])
                ratios = np.log((found + SMOOTHING) / (expected + SMOOTHING))
                scores.append(sense.prior + (FIT_WEIGHT * ratios.mean() if weights.any() and len(ratios) else 0))
            beliefs[k] = _softmax(scores)
    return beliefs


def _weights(cosines: Floats, others: NDArray[np.bool_]) -> Floats:
    weights = np.zeros(len(cosines), np.float32)
    if others.any():
        cosines = cosines[others]
        near = np.exp(NEARNESS * (cosines - cosines.max()) / (cosines.std() + 1e-6))
        weights[others] = (near / near.sum() + 1 / len(near)) / 2
    return weights


def _softmax(scores: Sequence[float]) -> NDArray[np.float64]:
    values = np.array([*scores, NO_SENSE_SCORE])
    weights = np.isinf(values).astype(float) if np.isinf(values).any() else np.exp(values - values.max())
    return np.asarray(weights / weights.sum())
