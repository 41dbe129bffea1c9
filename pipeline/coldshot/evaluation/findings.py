"""What the report finds in a dataset's predictions: how each class does, what changed, and which labels look wrong."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from coldshot.classifier.decisions import NOT_GIVEN
from coldshot.dataset.label_use import UNLISTED
from coldshot.evaluation.evaluate import Results
from coldshot.methods.arrays import Indices

STRAY_SHARE = 0.05  # of the images, shown as the least like any class
PER_CLASS = pa.schema(
    {"class": pa.string(), "name": pa.string()}
    | dict.fromkeys(("predicted", "low_confidence", "labelled"), pa.int64())
    | dict.fromkeys(("recall", "precision"), pa.float64())
)

Mask = NDArray[np.bool_]


class Findings:
    """`before` holds each path's predictions at the last commit.

    `suspect` marks the files whose label is likely to be wrong. What is said of errors is said of the scored images,
    and of the method's own answers, so that the user's labels move nothing here but through what they teach.
    """

    def __init__(
        self, results: Results, classes: pa.Table, before: Mapping[str, Sequence[str | None]], suspect: Mask
    ) -> None:
        self._every, self.likeliest = results.all_predictions, results.likeliest
        self.methods, self._ids = pc.unique(self._every["method"]).to_pylist(), classes["id"].combine_chunks()
        self.chosen = self._every.filter(pc.equal(self._every["method"], results.metrics["predictions_by"]))
        self.names = dict(zip(self._ids.to_pylist(), classes["name"].to_pylist(), strict=True))
        self.predictions, self.confidence = self._text("prediction"), self.chosen["confidence"].to_numpy()
        self.labels, self.answers = self._text("scored_label"), self._text("scored_answer")  # empty for no class
        self.known = self.chosen["right"].is_valid().to_numpy()
        paths = self.chosen["path"].to_pylist()
        earlier = {path: iter(predictions) for path, predictions in before.items()}
        pairs = zip(paths, self.predictions, strict=True)
        self.before = np.array([next(earlier[p], now) or "" if p in earlier else now for p, now in pairs], object)

        self.truth = np.where(self.known, self.numbers(self.chosen["scored_label"]), NOT_GIVEN)
        self.tags: dict[str, Mask] = {
            "low": self.chosen["low_confidence"].to_numpy(),
            "wrong": self.known & (self.answers != self.labels),
            "given": self.chosen["given"].to_numpy(),
            "changed": self.before != self.predictions,
            "suspect": suspect,
            "unlisted": self.chosen["stray"].to_numpy() | _highest(self.chosen["unlisted"].to_numpy()),
        }
        if "accepted" in self.chosen.column_names:
            accepted, left = self.chosen["accepted"].to_numpy(), ~self.tags["given"]
            self.tags |= {"accepted": accepted & left, "unaccepted": ~accepted & left}

    def numbers(self, ids: pa.ChunkedArray) -> Indices:
        """Each class's place in the list, or UNLISTED for none."""
        return np.asarray(pc.index_in(ids, self._ids).fill_null(UNLISTED))

    def every_answer(self) -> dict[str, Indices]:
        """Each method's classes: where an image is scored, the answer that counts."""
        every = self._every
        answers = self.numbers(pc.if_else(every["right"].is_valid(), every["scored_answer"], every["prediction"]))
        return dict(zip(self.methods, np.split(answers, len(self.methods)), strict=True))

    def per_class(self) -> pa.Table:
        """The worst recall first, or without labels the most predicted."""
        predicted, low = Counter(self.predictions), Counter(self.predictions[self.tags["low"]])
        labelled, claimed = Counter(self.labels[self.known]), Counter(self.answers[self.known])
        hits = Counter(self.labels[self.known & ~self.tags["wrong"]])
        rows: list[dict[str, Any]] = [
            {"class": key, "name": name, "predicted": predicted[key], "low_confidence": low[key]}
            | {"labelled": labelled[key], "recall": _percent(hits[key], labelled[key])}
            | {"precision": _percent(hits[key], claimed[key])}
            for key, name in self.names.items()
        ]
        rows.sort(key=lambda row: (row["recall"] is None, row["recall"], -row["predicted"]))
        return pa.Table.from_pylist(rows, PER_CLASS)

    def confused(self, count: int) -> list[tuple[tuple[str, str], int]]:
        """The label and the answer of each error, or without labels the two best classes of each doubtful image."""
        if self.known.any():
            pairs = zip(self.labels[self.tags["wrong"]], self.answers[self.tags["wrong"]], strict=True)
        else:
            doubted = self.tags["low"] & ~self.tags["given"] & (len(self.names) > 1)
            pairs = zip(self._text("top1")[doubted], self._text("top2")[doubted], strict=True)
        return Counter((min(pair), max(pair)) for pair in pairs).most_common(count)

    def changed(self) -> pa.Table:
        """The surest first."""
        rows = np.flatnonzero(self.tags["changed"])
        rows = rows[np.argsort(-self.confidence[rows], kind="stable")]
        table = self.chosen.select(["path", "label", "prediction", "confidence"]).take(rows)
        return table.append_column("before", pa.array(self.before[rows], pa.string()))

    def _text(self, column: str) -> NDArray[np.object_]:
        return np.asarray(self.chosen[column].fill_null("").to_numpy())


def _highest(scores: NDArray[np.float32]) -> Mask:
    """None where a method has no such score, and so NaN."""
    return np.asarray(scores > np.quantile(scores, 1 - STRAY_SHARE))


def _percent(part: int, whole: int) -> float | None:
    return 100 * part / whole if whole else None
