"""How sure a recommended classifier is of each answer, and whether the image is of any listed class."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from coldshot.methods.arrays import Floats, Indices, log_sum
from coldshot.methods.ranking import Ranking, best_classes, rate
from coldshot.methods.recommended.head import Head

CANDIDATES = 20


class Beliefs(NamedTuple):
    """The answer's log-odds (n,), and the likeliest classes (n, c) with their probabilities.

    `unlisted` (n,) is higher for an image of no listed class. `background` (n,) is such a class that beat them, or -1.
    """

    odds: Floats
    candidates: Indices
    probabilities: Floats
    unlisted: Floats
    background: Indices


class Seen(NamedTuple):
    """One view of some images: their unit vectors (n, d), and zero_shot's logits (n, K)."""

    images: Floats
    logits: Floats


def blend(views: Sequence[Seen]) -> Seen:
    """The plain view has two thirds, so that it still decides between classes that mirror each other."""
    if len(views) == 1:
        return views[0]
    return Seen._make(2 / 3 * plain + sum(rest) / (3 * len(rest)) for plain, *rest in zip(*views, strict=True))


def judge(head: Head, views: Sequence[Seen], lead: Floats, background: Indices, places: int) -> tuple[Ranking, Beliefs]:
    """The first view gives the answer, and all of them its confidence. `lead` (n,) is the background's."""
    views = [blend(views)] if head.blends else views
    logits = head.correct(*views[0])
    ranking = rate(logits, best_classes(logits, places))
    for view in views[1:]:
        logits += head.correct(*view)
    logits /= len(views)
    count = min(CANDIDATES, logits.shape[1])
    candidates = np.argpartition(logits, -count, axis=1)[:, -count:]
    probabilities = np.exp(np.take_along_axis(logits, candidates, axis=1) - log_sum(logits)[:, None])

    answers = np.arange(len(logits)), ranking.classes[:, 0]
    own = logits[answers]
    logits[answers] = own - 100  # so that a lone class has finite odds
    odds = own - log_sum(logits)
    # Each logit holds how well any text fits the image, and their mean takes some of that out.
    text = views[0].logits
    if head.blends:  # its logit also tells how near the image is to the shots
        fit = head.temperature * own - 0.3 * text.mean(axis=1)
    else:
        fit = text[answers] - 0.7 * text.mean(axis=1) + 0.3 * head.temperature * odds
    return ranking, Beliefs(odds, candidates, probabilities, np.logaddexp(0, lead) - fit, background)
