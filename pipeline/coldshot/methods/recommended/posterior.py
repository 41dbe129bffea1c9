"""A recommended method's scores: its answer, how sure it is, and whether the image is of any listed class."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from coldshot.methods.arrays import Floats, Indices, log_sum
from coldshot.methods.ranking import Ranking, rank
from coldshot.methods.recommended.head import Head, Seen
from coldshot.methods.recommended.strays import is_outside

CANDIDATES = 20  # classes whose probabilities are kept, for label sets
# In a blend, beside 1 for all other views: the plain view must still decide between classes that mirror each other.
PLAIN_WEIGHT = 2
OUTSIDER_ODDS = np.float32(1)  # the most for an image that is unlike the rest of its folder
MOST_LOG_ODDS = 100  # so that a lone class has finite odds
# An image fits the listed classes as well as its answer's logit is high. Each logit also holds how well any text fits
# the image, and this share of their mean is taken out for that: less where shots tell a part of the logit.
MEAN_SHARE, MEAN_SHARE_WITH_SHOTS = 0.7, 0.3
ODDS_SHARE = 0.3  # without shots, a clear lead over the other classes is a sign of a fit too


class Posterior(NamedTuple):
    odds: Floats  # (n,): the log-odds of the answer
    candidates: Indices  # (n, c): the likeliest classes
    probabilities: Floats  # (n, c): theirs
    unlisted: Floats  # (n,): higher for an image of no listed class
    background: Indices  # (n,): the background class that beats every listed one, or -1
    stray: NDArray[np.bool_]  # (n,): likely of no listed class


def blend_views(views: Sequence[Floats]) -> Floats:
    """The plain view comes first."""
    plain, *rest = views
    return (PLAIN_WEIGHT * plain + sum(rest) / len(rest)) / (PLAIN_WEIGHT + 1) if rest else plain


def blend(views: Sequence[Seen]) -> Seen:
    return Seen(*map(blend_views, zip(*views, strict=True)))


def posterior(head: Head, views: Sequence[Seen], lead: Floats, background: Indices) -> tuple[Ranking, Posterior]:
    """The first view gives the answer, and all of them its odds. The last two arguments are `Texts.background_lead`."""
    logits = head.correct(*views[0])
    ranking = rank(logits)
    for view in views[1:]:
        logits += head.correct(*view)
    logits /= len(views)
    count = min(CANDIDATES, logits.shape[1])
    candidates = np.sort(np.argpartition(logits, -count, axis=1)[:, -count:])  # so that of a tie the earlier is first
    probabilities = np.exp(np.take_along_axis(logits, candidates, axis=1) - log_sum(logits)[:, None])

    answers = np.arange(len(logits)), ranking.classes[:, 0]
    own = logits[answers]
    logits[answers] = own - MOST_LOG_ODDS
    odds, text = own - log_sum(logits), views[0].logits
    if head.blends:
        fit = head.temperature * own - MEAN_SHARE_WITH_SHOTS * text.mean(axis=1)
    else:
        fit = text[answers] - MEAN_SHARE * text.mean(axis=1) + ODDS_SHARE * head.temperature * odds
    if head.fence is not None:
        odds = np.where(is_outside(head.fence, views[0]), np.minimum(odds, OUTSIDER_ODDS), odds)
    return ranking, Posterior(odds, candidates, probabilities, np.logaddexp(0, lead) - fit, background, background >= 0)
