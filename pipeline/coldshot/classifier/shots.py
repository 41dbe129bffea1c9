"""The shots of each run: some drawn from a train split, and all those that the user gave in label files."""

from collections.abc import Sequence
from itertools import product
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from coldshot.methods.arrays import Indices
from coldshot.methods.examples import Examples
from coldshot.store.images import Images

if TYPE_CHECKING:
    from coldshot.config.params import FewshotParams

ALL, BASE_TO_NEW = "all", "base_to_new"


class Run(NamedTuple):
    """One fit of a method: on ALL classes or BASE_TO_NEW, with so many shots of each class, drawn by a seed."""

    method: str
    setting: str
    shots: int
    seed: int


def stored_examples(images: Images, rows: Indices, labels: Indices) -> Examples:
    """At least one of the images, with every view that is stored, and its detail if that is."""
    return Examples.of(images.every_view(rows), labels, images.detail and images.detail.every_view(rows))


class DrawnShots:
    """The `views` (n, V, d) of the images that `dataset.shots.draw_shots` drew, for any of its seeds."""

    def __init__(self, images: Images, drawn: pa.Table, ids: Sequence[str]) -> None:
        self._images, self._drawn, self._classes = images, drawn, {class_id: n for n, class_id in enumerate(ids)}
        self.views = images.every_view(rows := np.arange(len(images.hashes)))
        self.detail = images.detail.every_view(rows) if images.detail else None

    def examples(self, rows: Indices, labels: Indices) -> Examples:
        return Examples.of(self.views[rows], labels, None if self.detail is None else self.detail[rows])

    def of_seed(self, seed: int) -> tuple[Indices, Indices, Indices]:
        """Each shot's row, class, and rank within its class."""
        own = self._drawn.filter(self._drawn["seed"].to_numpy() == seed).to_pydict()
        labels = np.array([self._classes[label] for label in own["label"]], np.intp)
        return self._images.rows(own["sha256"]), labels, np.array(own["rank"], np.intp)


class Shots(NamedTuple):
    params: FewshotParams
    is_new: NDArray[np.bool_]  # (K,): the classes that BASE_TO_NEW does not learn from
    drawn: DrawnShots | None = None
    given: Examples | None = None

    def first_run(self, method: str) -> Run:
        """The one that gives a method's predictions."""
        return Run(method, ALL, max(self.params.shots, default=0), self.params.seeds[0])

    def runs(self, method: str, halves: bool = True) -> list[Run]:
        """One for each setting, number of shots and seed, if there is a train split to draw from."""
        settings = [
            one for one in self.params.settings if self.drawn and (one == ALL or (halves and self.is_new.any()))
        ]
        return [*map(Run._make, product([method], settings, self.params.shots, self.params.seeds))]

    def curve_runs(self, method: str) -> list[Run]:
        """The first seed at 1, 2, 4 and more shots, for the report's curve."""
        first = self.first_run(method)
        most = min(first.shots, int(self.drawn.of_seed(first.seed)[2].max()) + 1) if self.drawn else 0
        return [first._replace(shots=2**power) for power in range(most.bit_length()) if 2**power < most]

    def examples(self, run: Run) -> Examples | None:
        parts = [self.given] if self.given else []
        if self.drawn:
            rows, labels, ranks = self.drawn.of_seed(run.seed)
            parts.append(self.drawn.examples(rows[ranks < run.shots], labels[ranks < run.shots]))
        allowed = ~self.is_new | (run.setting == ALL)
        found = [part.only(kept) for part in parts if (kept := allowed[part.labels]).any()]
        return Examples.join(found) if found else None
