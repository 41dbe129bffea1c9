"""How accurate the recommended methods are, and whether more evidence ever hurts. Each trial gives figures by row."""

from collections.abc import Callable

import numpy as np

from benchmarks.draws import SEEDS, Draws, Figures, Folder
from coldshot.classifier.decisions import log_odds
from coldshot.classifier.tasks import blended_logits
from coldshot.methods.arrays import Indices, unit
from coldshot.methods.baselines.stata import stata
from coldshot.methods.examples import Examples
from coldshot.methods.recommended.suggest import representatives
from coldshot.methods.table import WITH_SHOTS, module_of, of_stage
from coldshot.methods.task import Task

SHOTS = (1, 4, 16)
ROUND, ROUNDS = 0.025, {4: "10%", 8: "20%"}  # the share of a folder that a round labels, and after which to count


def ingredients(draws: Draws) -> Figures:
    whole, prompts, plain = draws.whole, draws.outputs.prompts, draws.with_small_templates()
    for method in ("zero_shot", "transductive"):
        yield f"`{method}` with `small` templates alone", plain.top1(method)
    logits = stata(unit(whole.vectors[:, 0]), whole.texts.mixture.classes, float(prompts.scale))
    yield "`stata`", 100 * float((logits.argmax(axis=1) == whole.labels).mean())


def curves(draws: Draws) -> Figures:
    whole = draws.whole
    for count in SHOTS if draws.has_shots else ():
        for seed in SEEDS:
            shots = draws.shots(count, seed)
            assert shots
            yield f"`semi_supervised`, {count}", whole.top1("semi_supervised", shots)
            yield f"`few_shot`, {count}", whole.top1("few_shot", shots)
            yield f"`few_shot` without detail, {count}", whole.top1("few_shot", shots.without_detail())


def baselines(draws: Draws) -> Figures:
    whole, mixture, scale = draws.whole, draws.whole.texts.mixture, float(draws.outputs.prompts.scale)
    for count in SHOTS if draws.has_shots else ():
        for seed in SEEDS:
            shots = draws.shots(count, seed)
            task = Task(mixture.classes, scale, {}, seed, 0, whole.vectors.copy, mixture.prompts, lambda s=shots: s)  # type: ignore[misc]
            for name, method in of_stage("baselines").items():
                if method.group == WITH_SHOTS:
                    logits = blended_logits(module_of(method).fit(task), [*whole.vectors.swapaxes(0, 1)])
                    yield f"`{name}`, {count}", 100 * float((logits.argmax(axis=1) == whole.labels).mean())


def _gains(folder: Folder, shots: Examples | None, among: object = slice(None)) -> Figures:
    """Of each method that takes the shots, over each that sees less."""
    top1 = {name: folder.top1(name, shots, among) for name in of_stage("recommended")}
    for more, less in (("few_shot", "zero_shot"), ("semi_supervised", "few_shot"), ("semi_supervised", "transductive")):
        yield f"`{more}` over `{less}`", top1[more] - top1[less]


def folders(draws: Draws) -> Figures:
    """On folders as they really come."""
    labels, count = draws.whole.labels, draws.count
    kinds: dict[str, Callable[[np.random.Generator], Indices]] = {
        "skewed 50:1": lambda r: np.flatnonzero(
            r.random(len(labels)) < 50 ** -(r.permutation(count) / (count - 1))[labels]
        ),
        "a quarter of the classes": lambda r: np.flatnonzero(r.permutation(count)[labels] < round(count / 4)),
        "20 images": lambda r: r.permutation(len(labels))[:20],
    }
    for kind, draw in kinds.items():
        for seed in range(len(draws.seeds) * (1 + (kind == "20 images"))):
            folder = draws.whole.take(draw(np.random.default_rng(seed)))
            alone = folder.top1("zero_shot")
            yield f"`transductive` over `zero_shot`, {kind}", folder.top1("transductive") - alone
            if kind == "skewed 50:1":
                sizes = (np.bincount(folder.labels, minlength=count) + 0.1).astype(np.float32)
                yield (
                    f"the same with true proportions, {kind}",
                    folder.top1("transductive", proportions=sizes / sizes.sum()) - alone,
                )
            for size in (1, 16) if draws.has_shots else ():
                gains = _gains(folder, draws.shots(size, seed % len(SEEDS)))
                yield from ((f"{name}, {kind}, {size}", gain) for name, gain in gains)


def partial_labels(draws: Draws) -> Figures:
    """With shots for some classes only, and with no labels but corrections, which are then not scored."""
    whole = draws.whole
    for seed in SEEDS if draws.has_shots else ():
        taught = np.random.default_rng(seed).permutation(draws.count) % 2 == 0
        for count in (1, 16):
            shots = draws.shots(count, seed)
            assert shots
            gains = _gains(whole, shots.only(taught[shots.labels]))
            yield from ((f"{name}, half of the classes, {count}", gain) for name, gain in gains)
    for seed in draws.seeds:
        folder = whole.take(np.random.default_rng(seed).random(len(whole.labels)) < 0.8)
        first = folder.scores(("zero_shot", "transductive")[seed % 2])
        order = np.argsort(log_odds(first))
        for count in (5, 30):
            rows = order[(first.best != folder.labels)[order]][:count]
            gains = _gains(folder, folder.labelled(rows), ~np.isin(np.arange(len(order)), rows))
            yield from ((f"{name}, {count} corrections", gain) for name, gain in gains)


def rounds(draws: Draws) -> Figures:
    """The errors left in the whole folder, as the least sure images are labelled."""
    folder, rows = draws.whole, np.empty(0, np.intp)
    for done in range(max(ROUNDS) + 1):
        scores, left = folder.scores("semi_supervised", folder.labelled(rows)), np.ones(len(folder.labels), bool)
        left[rows] = False
        if done in ROUNDS or not done:
            yield (
                f"wrong after {ROUNDS.get(done, 'no label')}",
                100 * float((left & (scores.best != folder.labels)).mean()),
            )
        order = np.argsort(log_odds(scores))
        rows = np.r_[rows, order[left[order]][: round(ROUND * len(left) * (done + 1)) - len(rows)]]


def suggestions(draws: Draws) -> Figures:
    """Labels come from two thirds of the images, and the other third is scored."""
    whole, size = draws.whole, len(draws.whole.labels)
    for seed in SEEDS[:5] if draws.has_shots else ():
        pool, rest = np.split(np.random.default_rng(seed).permutation(size), [size * 2 // 3])
        vectors = unit(whole.vectors[pool, 0])
        for kind, rows in (
            ("suggested", pool[representatives(vectors, vectors[:0], 4 * draws.count)]),
            ("random", pool),
        ):
            for count in (2, 4):
                yield (
                    f"{count} {kind}",
                    whole.top1("semi_supervised", whole.labelled(rows[: count * draws.count]), rest),
                )
