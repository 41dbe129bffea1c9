"""What a few-shot run chose for each image: the best of all classes, of the base classes, and of the new ones."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from coldshot.classifier.adapters.files import ALL, RUN, Run
from coldshot.methods.arrays import Floats

CHOICES = pa.schema(
    RUN | {"beta": pa.float64()} | dict.fromkeys(("best", "best_base", "best_new"), pa.large_list(pa.int32()))
)


class Choices:
    def __init__(self, run: Run, is_new: NDArray[np.bool_], beta: float | None = None) -> None:
        self._row = run._asdict() | {"beta": beta}
        self._halves = [np.flatnonzero(half) for half in (~is_new, is_new) if run.setting != ALL]
        self._parts: list[Any] = []

    def add(self, scores: Floats) -> None:
        """The scores (n, K) of the next images."""
        self._parts.append([scores.argmax(1), *(half[scores.take(half, 1).argmax(1)] for half in self._halves)])

    @staticmethod
    def table(runs: Iterable["Choices"]) -> pa.Table:
        lists = (
            (run._row, zip(CHOICES.names[-3:], np.concatenate(run._parts, axis=1, dtype=np.int32), strict=False))
            for run in runs
        )
        return pa.Table.from_pylist([row | dict(best) for row, best in lists], CHOICES)
