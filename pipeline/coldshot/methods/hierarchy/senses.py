"""Choosing each class name's sense by the company that it keeps."""

from collections import Counter
from collections.abc import Mapping, Sequence, Set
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
SURE = 0.7  # a choice that is less probable is doubtful
# A noun is a list's theme if this many classes lie under it, no more lie outside it than under it, and those outside
# are less than this share of the list. Names that WordNet lacks thus count for a theme: they are typical of breeds.
THEME_CLASSES, OUTSIDE_SHARE = 3, 0.4
# Where WordNet has at most this share of the names, the first guesses had little to go by. Then any sense of a name
# counts for a theme, and fewer classes make one.
SPARSE_SHARE, SPARSE_THEME_CLASSES = 0.75, 2
# Widths of nouns, as shares of all nouns. "animal" and "plant" may be themes, and "artifact" says too little.
THEME_WIDTH = 0.065
KIN_WIDTH = 0.013  # under a noun as narrow as "bird", "dog" or "apple" lie species or breeds that are akin


class Sense(NamedTuple):
    """`prior` is in log-odds, and infinite for a sense that is known to be right."""

    noun: int
    ancestors: Sequence[int]
    prior: float


class Choice(NamedTuple):
    noun: int | None
    is_doubtful: bool


def choose_senses(
    options: Sequence[Sequence[Sense]], shares: Mapping[int, float], names: Floats, natural: Set[int]
) -> list[Choice]:
    """Each class's likeliest sense, or none. `natural` holds the nouns for animals, plants and foods.

    A stray is a sense outside the list's theme that no other class is akin to. It is doubtful. WordNet lacks many
    breeds and varieties but has their names as other things, so among those a stray yields to a sense within the
    theme, or to none.
    """
    beliefs = sense_probabilities(options, shares, names)
    best = [[*senses, None][int(belief.argmax())] for senses, belief in zip(options, beliefs, strict=True)]
    themes = _themes(options, best, shares)
    are_breeds = any(shares[noun] <= KIN_WIDTH for noun in themes & natural)
    themes = themes & natural if are_breeds else themes
    kin = Counter(noun for sense in best if sense for noun in _kinds(sense, shares, KIN_WIDTH))
    choices = []
    for senses, belief, sense in zip(options, beliefs, best, strict=True):
        if sense is None or np.isinf(sense.prior):
            choices.append(Choice(sense.noun if sense else None, is_doubtful=False))
            continue
        within = {other.noun: p for other, p in zip(senses, belief, strict=False) if themes & _kinds(other, shares)}
        has_kin = any(kin[noun] > 1 for noun in _kinds(sense, shares, KIN_WIDTH))
        is_stray = bool(themes) and sense.noun not in within and not has_kin
        noun = max(within, key=within.__getitem__, default=None) if is_stray and are_breeds else sense.noun
        choices.append(Choice(noun, is_stray or bool(belief.max() < SURE)))
    return choices


def _themes(options: Sequence[Sequence[Sense]], best: Sequence[Sense | None], shares: Mapping[int, float]) -> set[int]:
    """The nouns that most classes lie under, given the best sense of each."""
    matched = sum(sense is not None for sense in best)
    is_sparse = matched <= SPARSE_SHARE * len(best)
    counts: Counter[int] = Counter()
    for senses, sense in zip(options, best, strict=True):
        if sense:
            counts.update({noun for one in (senses if is_sparse else [sense]) for noun in _kinds(one, shares)})
    enough = max(SPARSE_THEME_CLASSES if is_sparse else THEME_CLASSES, matched / 2)
    return {noun for noun, count in counts.items() if count >= enough and matched - count < OUTSIDE_SHARE * len(best)}


def _kinds(sense: Sense, shares: Mapping[int, float], width: float = THEME_WIDTH) -> set[int]:
    """A sense, and its ancestors that are no wider than `width`."""
    return {sense.noun, *(noun for noun in sense.ancestors if shares[noun] <= width)}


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
