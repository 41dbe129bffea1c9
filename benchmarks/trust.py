"""How far the recommended methods' confidence can be trusted. Each trial gives figures by row."""

from collections import defaultdict
from typing import Any

import numpy as np

from benchmarks.draws import Draws, Figures, relabelled
from benchmarks.trials import SHOTS
from coldshot.classifier.decisions import Decisions, calibrate, log_odds
from coldshot.evaluation.calibration import calibration_error, calibration_figures
from coldshot.evaluation.selective import Selection
from coldshot.methods.table import of_stage, row_of

PAIRS = 10


def flag(draws: Draws) -> Figures:
    """`low_confidence` without an audit, with 1 to 16 shots. Two classes are each of the most confused pairs."""
    whole, counts = draws.whole, defaultdict[str, Any](lambda: np.zeros(3))
    answers = whole.scores("zero_shot").best
    pairs, errors = np.unique(
        np.sort([answers, whole.labels], axis=0)[:, answers != whole.labels], return_counts=True, axis=1
    )
    tasks = [("all classes", whole, draws.shots(SHOTS[seed % 3], seed)) for seed in draws.seeds[:6]]
    for seed, pair in enumerate(pairs.T[np.argsort(-errors, kind="stable")[:PAIRS]] if draws.has_shots else ()):
        folder = whole.take(np.isin(whole.labels, pair), draws.only(pair), np.searchsorted(pair, whole.labels))
        tasks.append(("two classes", folder, relabelled(draws.shots(SHOTS[seed % 3], seed), pair)))
    for kind, folder, shots in tasks:
        for method in (name for name in of_stage("recommended") if shots or not row_of(name).takes_shots):
            scores = folder.scores(method, shots)
            low, wrong = Decisions(None).low_confidence(scores), scores.best != folder.labels
            counts[f"`{method}`, {kind}"] += (low & wrong).sum(), low.sum(), wrong.sum()
    for name, (held, flagged, wrong) in counts.items():
        yield f"errors held: {name}", 100 * held / wrong if wrong else None
        yield f"flagged for each error: {name}", flagged / wrong if wrong else None


def ranking(draws: Draws) -> Figures:
    for method in of_stage("recommended"):
        if (shots := draws.shots(4, 0)) or not row_of(method).takes_shots:
            scores = draws.whole.scores(method, shots)
            yield f"`{method}`", Selection(log_odds(scores), scores.best == draws.whole.labels).auroc()


def calibration(draws: Draws) -> Figures:
    """Half of the images calibrate, and the other half is scored."""
    answer, labels = draws.whole.scores("semi_supervised", draws.shots(16, 0)), draws.whole.labels
    for seed in range(200):
        sample, rest = np.array_split(np.random.default_rng(seed).permutation(len(labels)), 2)
        decisions = Decisions(0, calibrate(answer.take(sample), labels[sample], 0.9, 0.95))
        kept = calibration_figures(scored := answer.take(rest), labels[rest], decisions)
        yield (
            "calibration error before",
            calibration_error(Decisions(0).confidence(scored), scored.best == labels[rest]),
        )
        yield from ((name, kept.get(name)) for name in ("ece", "coverage", "set_size", "accepted", "precision"))
        yield "draws that accept under 95% precision", 100 * ((kept["precision"] or 100) < 95)


def unlisted(draws: Draws) -> Figures:
    """With a random half of the classes left out of the list."""
    for seed in draws.seeds[:5]:
        classes = np.sort(np.random.default_rng(seed).permutation(draws.count)[: draws.count // 2])
        folder, shots = draws.whole.take(slice(None), draws.only(classes)), relabelled(draws.shots(16, seed), classes)
        for method in (name for name in of_stage("recommended") if shots or not row_of(name).takes_shots):
            found = folder.scores(method, shots).posterior
            assert found
            yield f"`{method}`", Selection(-found.unlisted, np.isin(folder.labels, classes)).auroc()
