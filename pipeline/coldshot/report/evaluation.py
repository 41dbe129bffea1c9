"""The evaluate stage: predictions for each image, their scores, and the files that need a look."""

from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from coldshot.console import say
from coldshot.errors import ColdshotError
from coldshot.files import write_json
from coldshot.layout import DatasetPaths
from coldshot.report.metrics import accuracies
from coldshot.report.spreadsheet import write_csv
from coldshot.store.tables import write_table

PLACES = 5
SKIPPED = pa.schema(dict.fromkeys(("path", "split", "label", "reason"), pa.string()))
DUPLICATES = pa.schema(
    dict.fromkeys(("sha256", "path", "split", "label"), pa.string())
    | dict.fromkeys(("across_splits", "labels_differ"), pa.bool_())
)

Row = dict[str, Any]


class Results(NamedTuple):
    metrics: dict[str, Any]
    predictions: pa.Table
    all_predictions: pa.Table
    skipped: pa.Table
    duplicates: pa.Table

    def write(self, paths: DatasetPaths) -> None:
        write_json(paths.metrics, self.metrics)
        write_csv(paths.predictions, self.predictions)
        write_table(paths.all_predictions, self.all_predictions)
        write_csv(paths.skipped, self.skipped)
        write_csv(paths.duplicates, self.duplicates)
        for table, what, path in (
            (self.skipped, "files were skipped", paths.skipped),
            (self.duplicates, "files have the same bytes as another", paths.duplicates),
        ):
            if len(table):
                say(f"{len(table)} {what}: see {path}")


def evaluate(
    manifest: pa.Table, classes: pa.Table, undecodable: pa.Table, rankings: pa.Table, *, method: str, threshold: float
) -> Results:
    reasons = {row["sha256"]: row["reason"] for row in undecodable.to_pylist()}
    files = [row | {"reason": row["problem"] or reasons.get(row["sha256"])} for row in manifest.to_pylist()]
    skipped = [row for row in files if row["reason"]]
    duplicates = _duplicates([row for row in files if not row["reason"]])
    images = manifest.filter(pa.array([row["scored"] and not row["reason"] for row in files]))

    class_index = {class_id: index for index, class_id in enumerate(classes["id"].to_pylist())}
    labels = np.array([-1 if label is None else class_index[label] for label in images["label"].to_pylist()])
    known = labels >= 0
    tables, scores = {}, {}
    for name, ranking in _by_method(rankings, images["sha256"].to_pylist()).items():
        tables[name] = _predictions(images, classes, ranking, threshold)
        if known.any():
            scores[name] = accuracies(_matrix(ranking["classes"])[known], labels[known])

    counts = {
        "predicted": len(images),
        "labelled": int(known.sum()),
        "low_confidence": int(tables[method]["low_confidence"].to_numpy().sum()),
        "skipped": len(skipped),
        "duplicated": len(duplicates),
    }
    every = [table.add_column(0, "method", pa.repeat(name, len(table))) for name, table in tables.items()]
    return Results(
        {"methods": scores, "images": counts},
        tables[method],
        pa.concat_tables(every),
        pa.Table.from_pylist(skipped, SKIPPED),
        pa.Table.from_pylist(duplicates, DUPLICATES),
    )


def _by_method(rankings: pa.Table, hashes: list[str]) -> dict[str, pa.Table]:
    """Each method's rankings, with a row for each hash."""
    rows: dict[str, dict[str, int]] = defaultdict(dict)
    for row, (method, sha256) in enumerate(
        zip(*rankings.select(["method", "sha256"]).to_pydict().values(), strict=True)
    ):
        rows[method][sha256] = row
    try:
        return {method: rankings.take([found[sha256] for sha256 in hashes]) for method, found in rows.items()}
    except KeyError:
        raise ColdshotError("Some images have not been classified yet. Run `dvc repro`.") from None


def _matrix(lists: pa.ChunkedArray) -> NDArray[Any]:
    return np.asarray(lists.combine_chunks().flatten()).reshape(len(lists), -1)


def _predictions(images: pa.Table, classes: pa.Table, ranking: pa.Table, threshold: float) -> pa.Table:
    best, confidence = _matrix(ranking["classes"]), _matrix(ranking["probabilities"])[:, 0]
    columns = {
        "path": images["path"],
        "prediction": classes["id"].take(best[:, 0]),
        "confidence": confidence,
        "low_confidence": (confidence < threshold) | (ranking["flipped_class"].to_numpy() != best[:, 0]),
        "label": images["label"],
        "prediction_name": classes["name"].take(best[:, 0]),
    }
    for place in range(PLACES):
        ids = classes["id"].take(best[:, place]) if place < best.shape[1] else pa.nulls(len(best), pa.string())
        columns[f"top{place + 1}"] = ids
    return pa.table(columns)


def _duplicates(files: list[Row]) -> list[Row]:
    """Every file whose bytes occur twice. Across splits that leaks the answer; under two labels, one is wrong."""
    groups = defaultdict(list)
    for row in files:
        groups[row["sha256"]].append(row)
    rows = []
    for group in (group for group in groups.values() if len(group) > 1):
        splits, labels = {row["split"] for row in group}, {row["label"] for row in group} - {None}
        rows += [row | {"across_splits": len(splits) > 1, "labels_differ": len(labels) > 1} for row in group]
    return rows
