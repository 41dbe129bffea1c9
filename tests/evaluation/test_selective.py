"""The ratings of a confidence score, against plain loops written from their definitions."""

from itertools import permutations
from statistics import mean

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from coldshot.evaluation.selective import Selection

answers = st.lists(st.tuples(st.integers(0, 3), st.booleans()), min_size=1, max_size=6)


def selection(pairs):
    return Selection(*map(np.array, zip(*pairs, strict=True)))


def test_by_hand():
    figures = selection([(0.9, True), (0.8, False), (0.7, True), (0.1, False)]).figures([0, 25, 75, 99])
    assert figures == {
        "auroc": 0.75,
        "aurc": round((0 + 1 / 2 + 1 / 3 + 2 / 4) / 4, 4),
        "top1_abstain_0": 50,
        "top1_abstain_25": 66.67,
        "top1_abstain_75": 100,
        "top1_abstain_99": 100,
    }


@given(answers)
def test_auroc_is_the_chance_that_a_right_answer_outscores_a_wrong_one(pairs):
    duels = [(a > b) + (a == b) / 2 for a, right in pairs if right for b, also in pairs if not also]
    assert selection(pairs).auroc() == (pytest.approx(mean(duels)) if duels else None)


@given(answers)
def test_risk_is_the_mean_over_every_order_of_the_ties(pairs):
    orders = [sorted(order, key=lambda pair: -pair[0]) for order in permutations(pairs)]
    risks = [mean(mean(not right for _, right in order[:k]) for order in orders) for k in range(1, len(pairs) + 1)]
    assert selection(pairs).aurc() == pytest.approx(mean(risks))
    assert selection(pairs).risk_coverage()["risk"] == pytest.approx(100 * np.array(risks))


def test_curves_stay_small_and_span_their_axes():
    random = np.random.default_rng(0)
    scores = random.random(50_000)
    rated = Selection(scores, random.random(50_000) < scores)
    roc, risk = rated.roc(), rated.risk_coverage()
    assert max(len(roc["wrong_kept"]), len(risk["risk"])) <= 101
    assert (roc["right_kept"][0], roc["right_kept"][-1], risk["coverage"][-1]) == (0, 100, 100)
    assert np.trapezoid(roc["right_kept"], roc["wrong_kept"]) / 100**2 == pytest.approx(rated.auroc(), abs=1e-3)
