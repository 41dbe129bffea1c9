"""The recommended classifiers on draws from a finished project's vectors. Each trial gives figures by row name."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from coldshot.api.project import Project
from coldshot.classifier.decisions import Decisions, calibrate, log_odds
from coldshot.classifier.recommended import fit
from coldshot.classifier.scores import Scores
from coldshot.classifier.shots import ALL, Run
from coldshot.config.params import load_params
from coldshot.config.views import View
from coldshot.evaluation.calibration import calibration_error, calibration_figures
from coldshot.evaluation.selective import Selection
from coldshot.methods.arrays import Floats, Indices
from coldshot.methods.baselines.stata import stata
from coldshot.methods.examples import Examples
from coldshot.methods.recommended.head import Head, Seen
from coldshot.methods.recommended.posterior import blend, posterior
from coldshot.methods.recommended.suggest import representatives
from coldshot.methods.recommended.transductive import fit_transductive
from coldshot.methods.recommended.zero_shot import Texts
from coldshot.methods.table import WITH_SHOTS, module_of, of_stage
from coldshot.methods.task import Task
from coldshot.project.classifiers import fit_project
from coldshot.project.layout import PARAMS, DatasetPaths
from coldshot.project.outputs import Outputs

SHOTS, SEEDS = (1, 2, 4, 8, 16), range(10)
Figures = Iterator[tuple[str, float | None]]


class Trials:
    def __init__(self, project: Path) -> None:
        paths = DatasetPaths("main", project)
        outputs = Outputs(paths)
        self.drawn, self.prompts = outputs.shots(load_params(project / PARAMS).fewshot), outputs.prompts
        setup, self.heads = fit_project(outputs, self.drawn)
        self.texts, self.count, self.scale = setup.texts, len(setup.ids), float(self.prompts.scale)
        self.described = outputs.sentences.class_vectors("file")
        dataset, ids = Project(project).dataset(), setup.ids
        self.views = [self.texts.see(dataset.images(view).array) for view in (View.RAW, View.FLIPPED)]
        self.images, self.logits = self.views[0]
        self.labels = np.array([ids.index(label) for label in dataset.images().index["label"].to_pylist()])
        self.has_shots = bool(self.shots(1, 0))
        self.draws = 20 if self.count < 100 else 4

    def shots(self, count: int, seed: int) -> list[Examples]:
        return [examples] if (examples := self.drawn.examples(Run("", ALL, count, seed))) else []

    def taught(self, head: Head, rows: Any = slice(None)) -> Floats:
        """The logits of a head that had shots."""
        return head.correct(*blend([Seen(view.features[rows], view.logits[rows]) for view in self.views]))

    def top1(self, logits: Floats, rows: Any = slice(None)) -> float:
        return 100 * float((logits.argmax(axis=1) == self.labels[rows]).mean())

    def ingredients(self) -> Figures:
        without_hint = {group: rows for group, rows in self.prompts.members.items() if group != "domain"}
        for name, described in (("templates alone", []), ("descriptions, no hint", [self.described])):
            texts = Texts.of(self.prompts.vectors, without_hint, described, self.scale)
            yield f"`zero_shot` with {name}", self.top1(texts.see(self.images).logits)
        yield "`stata`", self.top1(stata(self.images, self.texts.mixture.classes, self.scale))

    def curves(self) -> Figures:
        for count in SHOTS if self.has_shots else ():
            for seed in SEEDS:
                examples = self.shots(count, seed)
                yield f"`few_shot`, {count}", self.top1(self.taught(_head(self.texts, examples)))
                mixture, shots = self.texts.mixture, partial(Examples.join, examples)
                task = Task(
                    mixture.classes, self.scale, {}, seed, len(self.images), self.images.copy, mixture.prompts, shots
                )
                for name, method in of_stage("baselines").items() if count in (1, 4, 16) else ():
                    if method.group == WITH_SHOTS:
                        yield f"`{name}`, {count}", self.top1(module_of(method).fit(task)(self.images))

    def uneven_shots(self) -> Figures:
        for seed in range(self.draws * self.has_shots):
            order = np.random.default_rng(seed).permutation(self.count)
            for name, counts in (
                ("1 shot for half of the classes", order % 2),
                ("4 shots for half of the classes", order % 2 * 4),
                ("1 to 16 shots, by class", np.rint(16 ** (order / (self.count - 1)))),
            ):
                parts = [
                    _only(self.shots(int(n), seed % len(SEEDS))[0], counts == n) for n in np.unique(counts[counts > 0])
                ]
                yield name, self.top1(self.taught(_head(self.texts, parts))) - self.top1(self.logits)

    def folders(self) -> Figures:
        """Each method's gain over the one below it, on folders as they really come."""
        heads = {
            n: [_head(self.texts, self.shots(n, seed)) for seed in SEEDS[: 10 // n + 1]]
            for n in (1, 16)
            if self.has_shots
        }
        for name, draw in self._folders().items():
            for seed in range(1 if name == "as it is" else self.draws * (1 + 4 * (name == "20 images"))):
                rows = draw(np.random.default_rng(seed))
                seen = Seen(self.images[rows], self.logits[rows])
                base, classes = self.top1(seen.logits, rows), self.texts.mixture.classes
                yield (
                    f"`zero_shot` over `templates`, {name}",
                    base - self.top1(seen.features @ self.texts.listed.T, rows),
                )
                yield (
                    f"`transductive` over `zero_shot`, {name}",
                    self.top1(fit_transductive(*seen, classes).correct(*seen), rows) - base,
                )
                if name in ("as it is", "skewed 50:1"):
                    sizes = (np.bincount(self.labels[rows], minlength=self.count) + 0.1).astype(np.float32)
                    declared = fit_transductive(*seen, classes, sizes / sizes.sum())
                    yield (
                        f"`transductive` with true proportions, {name}",
                        self.top1(declared.correct(*seen), rows) - base,
                    )
                for count, by_seed in heads.items():
                    gains = [self.top1(self.taught(head, rows), rows) - base for head in by_seed]
                    yield f"`few_shot` at {count} over `zero_shot`, {name}", float(np.mean(gains))

    def _folders(self) -> dict[str, Callable[[np.random.Generator], Indices]]:
        labels, count = self.labels, self.count
        return {
            "as it is": lambda _: np.arange(len(labels)),
            "skewed 50:1": lambda r: np.flatnonzero(
                r.random(len(labels)) < 50 ** -(r.permutation(count) / (count - 1))[labels]
            ),
            "a quarter of the classes": lambda r: np.flatnonzero(r.permutation(count)[labels] < round(count / 4)),
            "20 images": lambda r: r.permutation(len(labels))[:20],
        }

    def confidence(self) -> Figures:
        for method, head in self.heads.items():
            answer = _scores(head, self.views)
            for score, values in (("max_softmax", answer.ranking.max_softmax), ("default", log_odds(answer))):
                yield f"`{method}`, `{score}`", Selection(values, answer.best == self.labels).auroc()

    def trust(self) -> Figures:
        """Half of the images calibrate, and the other half is scored."""
        answer = _scores(_head(self.texts, self.shots(16, 0)), self.views)
        for seed in range(200):
            sample, rest = np.array_split(np.random.default_rng(seed).permutation(len(self.labels)), 2)
            decisions = Decisions(0, calibrate(answer.take(sample), self.labels[sample], 0.9, 0.95))
            kept = calibration_figures(scored := answer.take(rest), self.labels[rest], decisions)
            yield (
                "calibration error before",
                calibration_error(Decisions(0).confidence(scored), scored.best == self.labels[rest]),
            )
            yield from ((name, kept.get(name)) for name in ("ece", "coverage", "set_size", "accepted", "precision"))
            yield "draws that accept under 95% precision", 100 * ((kept["precision"] or 100) < 95)

    def unlisted(self) -> Figures:
        for seed in range(self.draws):
            listed = np.random.default_rng(seed).permutation(self.count) % 2 == 0
            members = {group: rows[:, listed] for group, rows in self.prompts.members.items()}
            texts = Texts.of(self.prompts.vectors, members, [self.described[listed]], self.scale)
            views, heads = [texts.see(view.features) for view in self.views], {"zero_shot": _head(texts, [])}
            for part in self.shots(16, 0):
                own = _only(part, listed)
                heads["few_shot"] = _head(texts, [own._replace(labels=listed.cumsum()[own.labels] - 1)])
            for method, head in heads.items():
                ranking, found, _ = _scores(head, views)
                scores: dict[str, Any] = {"max_softmax": ranking.max_softmax, "max_logit": ranking.max_logit}
                for name, values in (scores | {"unlisted": -found.unlisted} if found else scores).items():
                    yield f"`{method}`, `{name}`", Selection(values, listed[self.labels]).auroc()

    def suggestions(self) -> Figures:
        """Labels come from two thirds of the images, and the other third is scored."""
        for seed in range(self.draws * self.has_shots):
            pool, rest = np.split(
                np.random.default_rng(seed).permutation(len(self.labels)), [len(self.labels) * 2 // 3]
            )
            chosen = pool[representatives(self.images[pool], self.images[:0], 4 * self.count)]
            first = chosen[: 2 * self.count]
            left = np.setdiff1d(pool, first)
            logits = self.taught(self._from(first), left)
            second = left[representatives(self.images[left], self.images[first], len(first), logits)]
            budgets = {"2 suggested": first, "4 suggested": chosen, "4 suggested, in two rounds": np.r_[first, second]}
            for name, rows in (budgets | {f"{n} random": pool[: n * self.count] for n in (2, 4, 8)}).items():
                yield name, self.top1(self.taught(self._from(rows), rest), rest)

    def _from(self, rows: Indices) -> Head:
        return _head(self.texts, [Examples.of(np.stack([v.features[rows] for v in self.views], 1), self.labels[rows])])


def means(figures: Figures) -> dict[str, float]:
    found: dict[str, list[float]] = defaultdict(list)
    for name, figure in figures:
        found[name] += [] if figure is None else [figure]
    return {name: float(np.mean(values)) for name, values in found.items() if values}


def _head(texts: Texts, shots: list[Examples]) -> Head:
    head = fit("few_shot", texts, Examples.join(shots), None) if shots else None
    return head or Head.neutral(texts.mixture.classes)


def _scores(head: Head, views: list[Seen]) -> Scores:
    count = len(views[0].logits)
    no_background = np.full(count, -np.inf, np.float32), np.full(count, -1)
    return Scores(*posterior(head, [blend(views)] if head.blends else views, *no_background))


def _only(examples: Examples, classes: Any) -> Examples:
    kept = classes[examples.labels]
    spread = examples.spread[kept.repeat(len(examples.spread) // len(kept))]
    return Examples(examples.plain[kept], examples.means[kept], spread, examples.labels[kept])
