"""How often the text is wrong, by shots that may have been chosen because it was."""

from typing import NamedTuple

import numpy as np

from coldshot.methods.arrays import TINY, Floats, Indices, log_sum, softmax

PRIOR_WRONG, PRIOR_RIGHT = 0.2, 1.0  # made-up answers that start the count of zero_shot's errors
UNTAUGHT_RIGHT = 3.0  # made-up right answers for each class without shots, whose absence speaks for the text
MOST_ODDS = 5.0  # of zero_shot being wrong; past this the text hardly counts already
SHARPNESSES = (0.0, 0.25, 0.5, 1.0, 2.0)  # by which its logits may give the true chances: at 0 it knows nothing
# The shares of the shots that may be corrections, and the chance of each before they are seen.
CORRECTIONS, CHANCES = np.array([0, 0.5, 0.75, 0.9, 1]), np.array([0.7, 0.05, 0.05, 0.05, 0.15])


class Reliability(NamedTuple):
    odds: float  # of zero_shot being wrong, by the shots that are no corrections
    expected_odds: float  # by its own confidence on the same shots
    typical: float  # the share of the shots that those are
    second_odds: float  # of its next guess being wrong too
    cautious_odds: float  # `odds`, for a method that has no unlabelled images to check them by


def odds_of(right: float, count: float) -> float:
    return min((count - right + PRIOR_WRONG) / (right + PRIOR_RIGHT), MOST_ODDS)


def reliability(logits: Floats, labels: Indices) -> Reliability:
    """From zero_shot's logits (n, K) for the shots. It has not seen them, so even one to a class tells.

    A person who only corrects mistakes gives shots on which the text is always wrong, and yet nearly right. Taken for
    a sample, they would overrule a good text. So each shot is either a sample, whose label follows the text's
    probabilities at some sharpness, or a correction, whose label follows them once the text's answer is struck out.
    Bayes' rule over both unknowns gives each shot's chance of being a sample.
    """
    rows, answers = np.arange(len(labels)), logits.argmax(axis=1)
    own, others = logits[rows, labels], logits.copy()
    others[rows, answers] = -np.inf
    corrected = np.exp(others[rows, labels] - log_sum(others)).astype(np.float64)
    sampled = np.exp([sharpness * own - log_sum(sharpness * logits) for sharpness in SHARPNESSES], dtype=np.float64)
    as_sample = (1 - CORRECTIONS[:, None, None]) * (sampled + TINY)  # (shares, sharpnesses, n)
    either = as_sample + CORRECTIONS[:, None, None] * corrected + TINY**2
    chances = np.log(either).sum(axis=2) + np.log(CHANCES)[:, None]
    typical = softmax(chances.ravel()) @ (as_sample / either).reshape(-1, len(labels))

    probabilities, count = softmax(logits), float(typical.sum())
    right, sure = float(typical @ probabilities[rows, labels]), float(typical @ (probabilities**2).sum(axis=1))
    unseen = UNTAUGHT_RIGHT * (logits.shape[1] - len(np.unique(labels)))
    cautious_odds = odds_of(right + unseen, count + unseen)
    second = odds_of(float((1 - typical) @ corrected), len(labels) - count)
    return Reliability(odds_of(right, count), odds_of(sure, count), count / len(labels), second, cautious_odds)
