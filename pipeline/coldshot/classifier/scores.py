"""What the methods make of each image, before any decision, and the table in which a stage hands that on."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from coldshot.classifier.shots import ALL, Run
from coldshot.errors import ColdshotError
from coldshot.methods.arrays import NEGLIGIBLE, Floats, Indices
from coldshot.methods.ranking import Ranking
from coldshot.methods.recommended.posterior import Posterior
from coldshot.store.outputs.tables import read_table, write_table

RUN = {"method": pa.string(), "setting": pa.string(), "shots": pa.int32(), "seed": pa.int64()}
CHOICES = ("best", "best_base", "best_new")
_ARRAYS = dict.fromkeys((*Ranking._fields, *Posterior._fields), pa.float32()) | {"max_softmax": pa.float64()}
_ARRAYS |= dict.fromkeys(("classes", "candidates", "background", *CHOICES), pa.int32()) | {"stray": pa.bool_()}
# A row holds either a method's scores, with no setting, or a run's choices. Each array is flat, image after image.
SCORES = pa.schema(RUN | {"beta": pa.float64()} | {name: pa.large_list(kind) for name, kind in _ARRAYS.items()})
_MATRICES = ("classes", "candidates", "probabilities")


class Scores(NamedTuple):
    """A method's, with a row for each image. Only the recommended methods have a posterior.

    `blank` marks the images of one flat colour, where those are known. A model scores them as surely as any other.
    """

    ranking: Ranking
    posterior: Posterior | None = None
    blank: NDArray[np.bool_] | None = None

    @classmethod
    def of_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> Self:
        posterior = Posterior._make(arrays[name] for name in Posterior._fields) if "odds" in arrays else None
        return cls(Ranking._make(arrays[name] for name in Ranking._fields), posterior, arrays.get("blank"))

    @classmethod
    def join(cls, parts: Sequence[Scores]) -> Self:
        return cls.of_arrays({name: np.concatenate([part.arrays[name] for part in parts]) for name in parts[0].arrays})

    @property
    def arrays(self) -> dict[str, NDArray[Any]]:
        blank = {} if self.blank is None else {"blank": self.blank}
        return self.ranking._asdict() | (self.posterior._asdict() if self.posterior else {}) | blank

    @property
    def best(self) -> Indices:
        return self.ranking.classes[:, 0]

    @property
    def stray(self) -> NDArray[np.bool_]:
        """The images that are likely of no listed class."""
        return self.posterior.stray if self.posterior else np.zeros(len(self.best), bool)

    @property
    def is_blank(self) -> NDArray[np.bool_]:
        return np.zeros(len(self.best), bool) if self.blank is None else self.blank

    @property
    def doubtful(self) -> NDArray[np.bool_]:
        """Whatever their odds: blanks, strays, and ties, as of classes that read alike."""
        tied = (self.ranking.margin == 0) & (self.ranking.classes.shape[1] > 1)
        return np.asarray(self.is_blank | self.stray | tied)

    def likeliest(self, confidence: NDArray[np.float64]) -> tuple[Indices, NDArray[np.float64]]:
        """The best classes (n, 5), and their chances if the first has this `confidence`. NaN where they are unknown."""
        classes = self.ranking.classes
        chances = np.full(classes.shape, np.nan)
        if posterior := self.posterior:
            shares = np.where(posterior.candidates == classes[:, :1], 0, posterior.probabilities.astype(np.float64))
            shares *= ((1 - confidence) / np.maximum(shares.sum(axis=1), NEGLIGIBLE))[:, None]
            chances = np.stack([(shares * (posterior.candidates == one[:, None])).sum(1) for one in classes.T], 1)
        chances[:, 0] = confidence
        return classes, chances

    def take(self, rows: NDArray[Any]) -> Self:
        return self.of_arrays({name: array[rows] for name, array in self.arrays.items()})


class ScoreTable:
    """Gathers scores and choices, a batch of images at a time, in the order of the images' store."""

    def __init__(self) -> None:
        self.taught: dict[str, int] = {}  # how many labels each method has learnt from
        self._scores: dict[str, list[Scores]] = defaultdict(list)
        self._choices: dict[tuple[Run, float | None], list[list[Indices]]] = defaultdict(list)

    def add(self, method: str, scores: Scores) -> None:
        self._scores[method].append(scores)

    def put(self, method: str, rows: Indices, scores: Scores) -> None:
        """Replace some of a method's rows."""
        whole = self.scores(method)
        for name, array in whole.arrays.items():
            array[rows] = scores.arrays[name]
        self._scores[method] = [whole]

    def add_choices(self, run: Run, logits: Floats, is_new: NDArray[np.bool_], beta: float | None = None) -> None:
        """A run's best class for each image and, in base-to-new, its best base class and its best new one."""
        halves = [np.flatnonzero(half) for half in (~is_new, is_new) if run.setting != ALL]
        self._choices[run, beta].append([logits.argmax(1), *(half[logits.take(half, 1).argmax(1)] for half in halves)])

    def scores(self, method: str) -> Scores:
        return Scores.join(self._scores[method])

    def write(self, path: Path) -> None:
        rows: list[dict[str, Any]] = [
            {"method": method, "shots": self.taught.get(method), **_flat(self.scores(method).arrays)}
            for method in self._scores
        ]
        for (run, beta), parts in self._choices.items():
            choices = dict(zip(CHOICES, np.concatenate(parts, axis=1), strict=False))
            rows.append({**run._asdict(), "beta": beta, **_flat(choices)})
        write_table(path, pa.Table.from_pylist(rows, SCORES))


def read_scores(paths: Iterable[Path], count: int) -> tuple[dict[str, Scores], pa.Table, dict[str, int]]:
    """Each method's scores for `count` images, the rows that hold runs' choices, and `ScoreTable.taught`."""
    table, methods, taught = pa.concat_tables(map(read_table, paths)), {}, {}
    for row in np.flatnonzero(table["setting"].is_null()):
        arrays = {
            name: cell.values.to_numpy(zero_copy_only=False) for name in _ARRAYS if (cell := table[name][row]).is_valid
        }
        if len(arrays["margin"]) != count:
            raise ColdshotError("Some images have not been classified yet. Run `dvc repro`.")
        arrays |= {name: arrays[name].reshape(count, -1) for name in _MATRICES if name in arrays}
        methods[method := table["method"][row].as_py()] = Scores.of_arrays(arrays)
        if (shots := table["shots"][row]).is_valid:
            taught[method] = shots.as_py()
    return methods, table.filter(table["setting"].is_valid()), taught


def _flat(arrays: Mapping[str, NDArray[Any]]) -> dict[str, NDArray[Any]]:
    return {
        name: array.ravel().astype(np.int32 if array.dtype.kind == "i" else array.dtype)
        for name, array in arrays.items()
    }
