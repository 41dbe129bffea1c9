"""A finished project's vectors in memory, and the recommended methods on any draw from them."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from coldshot.classifier.in_memory import images_of
from coldshot.classifier.prompts import text_side
from coldshot.classifier.recommended import Sight, apply, fit, look
from coldshot.classifier.scores import Scores
from coldshot.dataset.shots import draw_shots
from coldshot.methods.arrays import Floats, Indices
from coldshot.methods.examples import Examples
from coldshot.methods.recommended.zero_shot import Texts
from coldshot.methods.table import row_of
from coldshot.project.layout import DatasetPaths
from coldshot.project.outputs import Outputs
from coldshot.store.outputs.tables import read_table
from coldshot.text.templates import SETS, fill, read_templates

SEEDS = range(10)
Figures = Iterator[tuple[str, float | None]]


class Folder:
    """Test images (n, V, d), in an order that tells nothing. Their `labels` only score, or play the person's."""

    def __init__(self, texts: Texts, vectors: Floats, detail: Floats | None, labels: Indices, views: Any) -> None:
        self.texts, self.vectors, self.detail, self.labels = texts, vectors, detail, labels
        self.images, self.count = images_of(vectors, detail, views), len(texts.listed)
        self._sights: list[Sight] = [*look(texts, self.images)]

    def take(self, rows: Any, texts: Texts | None = None, labels: Indices | None = None) -> Folder:
        detail = None if self.detail is None else self.detail[rows]
        labels = self.labels if labels is None else labels
        return Folder(texts or self.texts, self.vectors[rows], detail, labels[rows], self.images.views)

    def labelled(self, rows: Indices) -> Examples | None:
        detail = None if self.detail is None else self.detail[rows]
        return Examples.of(self.vectors[rows], self.labels[rows], detail) if len(rows) else None

    def scores(self, method: str, shots: Examples | None = None, proportions: Floats | None = None) -> Scores:
        method = row_of(method).fallback if row_of(method).takes_shots and not shots else method
        head = fit(method, self.texts, shots, self.images, proportions)
        assert head
        return apply(self.texts, {method: head}, self.images, sights=self._sights).scores(method)

    def top1(self, method: str, shots: Examples | None = None, among: Any = slice(None), **options: Any) -> float:
        return 100 * float((self.scores(method, shots, **options).best == self.labels)[among].mean())


class Draws:
    def __init__(self, project: Path) -> None:
        self.outputs = outputs = Outputs(DatasetPaths("main", project))
        images = outputs.images
        ids, files = outputs.classes["id"].to_pylist(), outputs.files.images.to_pydict()
        label_of, rows = dict(zip(files["sha256"], map(ids.index, files["label"]), strict=True)), images.shuffled
        labels = np.array([label_of[images.hashes[row]] for row in rows])
        detail = images.detail.every_view(rows) if images.detail else None
        texts = text_side(outputs.prompts, outputs.sentences)
        self.whole, self.count = Folder(texts, images.every_view(rows), detail, labels, images.views), len(ids)
        self.has_shots = bool(outputs.drawn_shots)
        self.seeds = SEEDS if self.count < 100 else SEEDS[:3]

    def shots(self, count: int, seed: int) -> Examples | None:
        """From the training images whose views are stored."""
        if not (stored := self.outputs.drawn_shots):
            return None
        rows, labels, _ = stored.of_seed(0)
        places = {stored.hashes[row]: place for place, row in enumerate(rows)}
        drawn = draw_shots({sha256: str(labels[place]) for sha256, place in places.items()}, (), count, [seed])
        chosen = [places[sha256] for sha256 in drawn["sha256"].to_pylist()]
        return stored.examples(rows[chosen], labels[chosen])

    def with_small_templates(self) -> Folder:
        """Without descriptions or a hint. Every project has these prompts, as its contexts."""
        prompts, table = self.outputs.prompts, read_table(self.outputs.paths.prompts)
        names = table["text"].filter(table["method"].to_numpy() == "bare").to_pylist()
        texts = [fill(template, name) for template in read_templates(SETS["small"]) for name in names]
        vectors = self.outputs.texts(self.outputs.paths.prompt_vectors).of(pa.table({"text": texts}))
        members = {"templates": np.arange(len(texts)).reshape(-1, len(names))}
        return self.whole.take(slice(None), Texts.of(vectors, members, [], float(prompts.scale)))

    def only(self, classes: Indices) -> Texts:
        """The text side of a project that lists only these classes."""
        mixture, listed, background = self.whole.texts
        prompts, linear, vectors, share = mixture
        return Texts(
            type(mixture)(prompts[classes], linear[classes], vectors[classes], share), listed[classes], background
        )


def relabelled(shots: Examples | None, classes: Indices) -> Examples | None:
    """The shots of these classes, which are in order, numbered by their places."""
    kept = shots and shots.only(np.isin(shots.labels, classes))
    return kept and kept._replace(labels=np.searchsorted(classes, kept.labels))


def means(figures: Figures) -> dict[str, float]:
    found: dict[str, list[float]] = defaultdict(list)
    for name, figure in figures:
        found[name] += [] if figure is None else [figure]
    return {name: float(np.mean(values)) for name, values in found.items() if values}
