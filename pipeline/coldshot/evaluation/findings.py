"""What the report finds in a dataset's predictions: how each class does, what changed, and which labels look wrong."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from coldshot.methods.table import of_stage, row_of

STRAY_SHARE = 0.05  # of the images, shown as the least like any class
PER_CLASS = pa.schema(
    {"class": pa.string(), "name": pa.string()}
    | dict.fromkeys(("predicted", "low_confidence", "labelled"), pa.int64())
    | dict.fromkeys(("recall", "precision"), pa.float64())
)

Mask = NDArray[np.bool_]


class Findings:
    """`every` is predictions.parquet. `before` holds each path's predictions at the last commit.

    `suspect` marks the files whose label is likely to be wrong. What is said of errors is said of the scored images,
    and of the method's own answers, so that the user's labels move nothing here but through what they teach.
    """

    def __init__(self, every: pa.Table, method: str, before: Mapping[str, Sequence[str | None]], suspect: Mask) -> None:
        self._every, self.chosen = every, every.filter(pc.equal(every["method"], method))
        self.reranker = method if method in of_stage("rerank") else "hierarchy"
        self.predictions, self.confidence = self._text("prediction"), self.chosen["confidence"].to_numpy()
        self.labels, self.answers = self._text("scored_label"), self._text("scored_answer")  # empty for no class
        self.known = self.chosen["right"].is_valid().to_numpy()
        paths = self.chosen["path"].to_pylist()
        earlier = {path: iter(predictions) for path, predictions in before.items()}
        pairs = zip(paths, self.predictions, strict=True)
        self.before = np.array([next(earlier[p], now) or "" if p in earlier else now for p, now in pairs], object)

        wrong = self.known & (self.answers != self.labels)
        base, reranked = self._of(row_of(self.reranker).fallback), self._of(self.reranker)
        moved = base != reranked if len(reranked) else np.zeros(len(paths), bool)
        self.tags: dict[str, Mask] = {
            "low": self.chosen["low_confidence"].to_numpy(),
            "wrong": wrong,
            "fixed": moved & self.known & (reranked == self.labels) if moved.any() else moved,
            "broken": moved & self.known & (base == self.labels),
            "moved": moved,
            "changed": self.before != self.predictions,
            "suspect": suspect,
            "unlisted": self.chosen["background"].is_valid().to_numpy() | _highest(self.chosen["unlisted"].to_numpy()),
        }
        self.base, self.reranked = base, reranked

    def per_class(self, classes: pa.Table) -> pa.Table:
        """The worst recall first, or without labels the most predicted."""
        predicted, low = Counter(self.predictions), Counter(self.predictions[self.tags["low"]])
        labelled, claimed = Counter(self.labels[self.known]), Counter(self.answers[self.known])
        hits = Counter(self.labels[self.known & ~self.tags["wrong"]])
        rows: list[dict[str, Any]] = [
            {"class": key, "name": name, "predicted": predicted[key], "low_confidence": low[key]}
            | {"labelled": labelled[key], "recall": _percent(hits[key], labelled[key])}
            | {"precision": _percent(hits[key], claimed[key])}
            for key, name in zip(classes["id"].to_pylist(), classes["name"].to_pylist(), strict=True)
        ]
        rows.sort(key=lambda row: (row["recall"] is None, row["recall"], -row["predicted"]))
        return pa.Table.from_pylist(rows, PER_CLASS)

    def confused(self, count: int) -> list[tuple[tuple[str, str], int]]:
        """(label, prediction) of the errors, or without labels the two best classes of the unsure images."""
        if self.known.any():
            pairs = zip(self.labels[self.tags["wrong"]], self.answers[self.tags["wrong"]], strict=True)
            return Counter(pairs).most_common(count)
        rivals = zip(self._text("top1")[self.tags["low"]], self._text("top2")[self.tags["low"]], strict=True)
        return Counter((min(pair), max(pair)) for pair in rivals if all(pair)).most_common(count)

    def changed(self) -> pa.Table:
        """The surest first."""
        rows = np.flatnonzero(self.tags["changed"])
        rows = rows[np.argsort(-self.confidence[rows], kind="stable")]
        table = self.chosen.select(["path", "label", "prediction", "confidence"]).take(rows)
        return table.append_column("before", pa.array(self.before[rows], pa.string()))

    def _text(self, column: str) -> NDArray[np.object_]:
        return np.asarray(self.chosen[column].fill_null("").to_numpy())

    def _of(self, method: str) -> NDArray[np.object_]:
        own = self._every.select(["scored_answer", "prediction"]).filter(pc.equal(self._every["method"], method))
        return np.asarray(pc.coalesce(*own.columns).fill_null(""))


def _highest(scores: NDArray[np.float32]) -> Mask:
    """None where a method has no such score, and so NaN."""
    return np.asarray(scores > np.quantile(scores, 1 - STRAY_SHARE))


def _percent(part: int, whole: int) -> float | None:
    return 100 * part / whole if whole else None
