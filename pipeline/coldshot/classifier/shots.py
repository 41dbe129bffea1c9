"""The labels that each fit learns from.

A run has only shots drawn from the train split, so that runs can be compared. The fit behind a method's predictions
has the label files too and, for a recommended method, the rest of the train split.
"""

from collections.abc import Callable, Mapping, Sequence
from itertools import product
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from coldshot.dataset.shots import TRAIN_SEED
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
    return Examples.of(images.every_view(rows), labels, images.detail.every_view(rows) if images.detail else None)


class DrawnShots:
    """The `views` (n, V, d) of the images that `dataset.shots.draw_shots` drew, for any of its seeds."""

    def __init__(self, images: Images, drawn: pa.Table, ids: Sequence[str]) -> None:
        self._images, self._drawn, self._classes = images, drawn, {class_id: n for n, class_id in enumerate(ids)}
        self.hashes = images.hashes
        self.views = images.every_view(rows := np.arange(len(images.hashes)))
        self.detail = images.detail.every_view(rows) if images.detail else None

    def counts(self, asked: Sequence[int]) -> list[int]:
        """The numbers of shots that there really are: none is more than the largest class has."""
        return list(dict.fromkeys(min(count, int(self._drawn["rank"].to_numpy().max()) + 1) for count in asked))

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
    given: Examples | None = None  # from label files
    scored_rows: Sequence[int] = ()  # for each of those, its row among the images if it is scored, and else -1
    corrected: Mapping[str, int] = {}  # by hash, labels in place of the train split's; negative for no class
    train: Callable[[], DrawnShots | None] = lambda: None  # reads the train split, drawn by TRAIN_SEED

    @property
    def counts(self) -> list[int]:
        return self.drawn.counts(self.params.shots) if self.drawn else []

    @property
    def has_label_files(self) -> bool:
        return bool(self.given or self.corrected)

    def first_run(self, method: str) -> Run:
        """The one whose shots a method's predictions start from."""
        return Run(method, ALL, max(self.counts, default=0), self.params.seeds[0])

    def runs(self, method: str, halves: bool = True) -> list[Run]:
        """One for each setting, number of shots and seed, if there is a train split to draw from."""
        settings = [one for one in self.params.settings if one == ALL or (halves and self.is_new.any())]
        return [*map(Run._make, product([method], settings, self.counts, self.params.seeds))]

    def curve_runs(self, method: str) -> list[Run]:
        """The first seed at 1, 2, 4 and more shots, for the report's curve."""
        most = (first := self.first_run(method)).shots
        return [first._replace(shots=2**power) for power in range(most.bit_length()) if 2**power < most]

    def examples(self, run: Run) -> Examples | None:
        if not self.drawn:
            return None
        rows, labels, ranks = self.drawn.of_seed(run.seed)
        kept = (ranks < run.shots) & (~self.is_new[labels] | (run.setting == ALL))
        return self.drawn.examples(rows[kept], labels[kept]) if kept.any() else None

    def for_predictions(self, whole_train: bool = True) -> Examples | None:
        """Those of the label files come first, then the first run's, and then the other training images."""
        first, parts, taken = self.first_run(""), [self.given] if self.given else [], set[str]()
        sources = [(self.drawn, first.seed, first.shots), (self.train() if whole_train else None, TRAIN_SEED, np.inf)]
        for store, seed, most in sources:
            if store:
                rows, labels, ranks = store.of_seed(seed)
                hashes = np.array(store.hashes, object)[rows]
                labels = np.array([*map(self.corrected.get, hashes, labels, strict=True)], np.intp)
                kept = (ranks < most) & (labels >= 0) & np.array([sha256 not in taken for sha256 in hashes])
                taken.update(hashes[kept])
                parts += [store.examples(rows[kept], labels[kept])] if kept.any() else []
        return Examples.join(parts) if parts else None
