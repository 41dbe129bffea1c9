"""Calibration's promises, over many draws."""

import math

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit

from coldshot.classifier.calibration import RISK, Calibration, acceptance, best_precision, conformal, more_needed, platt
from coldshot.classifier.decisions import NOT_GIVEN, Decisions, calibrate, log_odds
from coldshot.classifier.scores import Scores
from coldshot.evaluation.calibration import calibration_error, calibration_figures
from coldshot.evaluation.differences import gain
from coldshot.methods.recommended.posterior import posterior
from worlds import World


@pytest.fixture(scope="module")
def answered():
    """An overconfident classifier that is right about half of the time, with more classes than candidates."""
    world = World(classes=30, text_error=0.7)
    images, labels = world.images(100)
    head = world.head()._replace(temperature=0.3)
    return Scores(*posterior(head, [world.texts.see(images)], *world.texts.background_lead(images))), labels


@pytest.mark.parametrize(("coverage", "size"), [(0.9, 19), (0.9, 200), (0.95, 200)])
def test_label_sets_hold_the_label_as_often_as_promised(answered, coverage, size):
    (answer, labels), random, found = answered, np.random.default_rng(0), []
    for _ in range(300):
        sample, rest = np.split(random.permutation(len(labels))[: size + 300], [size])
        calibration = calibrate(answer.take(sample), labels[sample], coverage, 0.95)
        found.append(
            calibration_figures(answer.take(rest), labels[rest], Decisions(0.5, calibration)).get("coverage", 100) / 100
        )
    error = 3 * np.std(found) / len(found) ** 0.5
    assert coverage - error <= np.mean(found) <= coverage + 1 / (size + 1) + error


@pytest.mark.parametrize("size", [80, 300, 2000])
def test_accepted_images_reach_the_precision_in_nine_draws_of_ten(size):
    random = np.random.default_rng(0)
    everyone, kept, missed = random.normal(3, 3, 100_000), [], 0
    for _ in range(300):
        odds = random.normal(3, 3, size).astype(np.float32)
        accepted = everyone[everyone >= acceptance(odds, random.random(size) < expit(odds), 0.95)]
        kept.append(len(accepted) / len(everyone))
        missed += len(accepted) and expit(accepted).mean() < 0.95
    assert missed <= RISK * 300
    assert size < 300 or np.mean(kept) > 0.4


def test_a_sample_too_small_promises_nothing():
    assert acceptance(np.arange(40, dtype=np.float32), np.ones(40, bool), 0.95) == math.inf
    assert conformal(np.full(8, 0.9, np.float32), 0.9) == 0


def test_tied_images_are_accepted_together_or_not_at_all():
    right = np.arange(400) < 200
    assert acceptance(np.ones(400, np.float32), right, 0.95) == math.inf


@given(st.lists(st.floats(0, 1, width=32), min_size=9, max_size=60))
def test_the_conformal_threshold_is_the_textbooks(truth):
    scores = sorted(1 - p for p in truth)
    assert 1 - conformal(np.float32(truth), 0.9) == pytest.approx(scores[-(-(len(truth) + 1) * 9 // 10) - 1])


def test_calibration_mends_overconfidence_and_keeps_the_order(answered):
    answer, labels = answered
    calibration = calibrate(answer.take(slice(0, None, 5)), labels[::5], 0.9, 0.95)
    before, after = (
        calibration_error(Decisions(0.5, c).confidence(answer), answer.best == labels) for c in (None, calibration)
    )
    assert after < 5 < 10 < before
    assert (np.diff(Decisions(0.5, calibration).confidence(answer)[np.argsort(log_odds(answer))]) >= 0).all()


def test_the_written_label_sets_are_those_that_were_scored(answered):
    answer, labels = answered
    decisions, ids = Decisions(0.5, calibrate(answer, labels, 0.9, 0.95)), [f"c{n}" for n in range(30)]
    blank, own = pa.nulls(len(labels), pa.string()), np.full(len(labels), NOT_GIVEN)
    rows = decisions.table(answer, blank, blank, own, pa.table({"id": ids, "name": ids}), []).to_pylist()
    covered = np.mean([ids[label] in row["label_set"].split("; ") for row, label in zip(rows, labels, strict=True)])
    assert 100 * covered == pytest.approx(calibration_figures(answer, labels, decisions)["coverage"], abs=0.01)
    assert all(row["label_set"].split("; ")[0] == row["prediction"] for row in rows)


@pytest.mark.parametrize("size", [30, 500])
def test_the_paired_interval_covers_the_true_difference(size):
    random, covered = np.random.default_rng(0), 0
    for _ in range(1000):
        cell = random.choice(4, size, p=[0.7, 0.08, 0.03, 0.19])
        found = gain(cell < 2, cell % 2 == 0)
        covered += found["gain_low"] <= 5 <= found["gain_high"]
    assert 930 <= covered <= 995


def test_a_blank_is_never_accepted_whatever_the_calibration(answered):
    scores, lenient = answered[0].take(np.arange(2)), Decisions(0, Calibration(0.01, 9, -math.inf, 0.5))
    names, ids = pa.array(["blank", "photo"]), [str(number) for number in range(30)]
    scores, classes = scores._replace(blank=np.array([True, False])), pa.table({"id": ids, "name": ids})
    blank, photo = lenient.table(scores, names, names, np.full(2, NOT_GIVEN), classes, []).to_pylist()
    assert [blank[key] for key in ("confidence", "low_confidence", "accepted", "label_set")] == [0, True, False, "*"]
    assert (photo["low_confidence"], photo["accepted"]) == (False, True)


def sample_of(random, size):
    odds = random.normal(3, 2, size).astype(np.float32)
    return odds, random.random(size) < expit(odds)


def test_the_precision_that_a_small_sample_does_show_holds_in_nine_draws_of_ten():
    random, held = np.random.default_rng(0), []
    everyone = random.normal(3, 2, 20_000)
    for _ in range(100):
        precision, least = best_precision(*sample_of(random, 50), 0.95)
        held.append(expit(everyone[everyone >= least]).mean() >= precision)
    assert np.mean(held) >= 1 - RISK


def more_for(odds, right, others):
    return more_needed(odds, right, others, Calibration(*platt(odds, right), math.inf, 0), 0.95)


def test_the_labels_that_are_said_to_be_needed_mostly_do():
    random, proved = np.random.default_rng(0), []
    for _ in range(30):
        first = sample_of(random, 50)
        if needed := more_for(*first, sample_of(random, 500)[0]):
            both = map(np.concatenate, zip(first, sample_of(random, needed[0]), strict=True))
            proved.append(acceptance(*both, 0.95) < math.inf)
    assert len(proved) >= 27
    assert np.mean(proved) >= 0.7


def test_answers_that_are_all_sure_and_right_need_just_the_67():
    assert more_for(np.full(20, 99.0), np.ones(20, bool), np.full(100, 99.0)) == (50, 99)


def test_nothing_is_promised_where_the_surest_answers_are_wrong():
    odds = np.arange(40, dtype=np.float32)
    assert more_for(odds, odds % 2 == 0, odds) is None
    assert more_for(odds, odds > 0, np.full(9, -np.inf)) is None
    assert best_precision(odds, odds % 4 == 0, 0.95) is None
    assert best_precision(odds[:0], odds[:0] > 0, 0.95) is None
