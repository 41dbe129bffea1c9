"""Which files were labelled, and which need a look: the skipped and the duplicated."""

from collections import defaultdict
from typing import Any, NamedTuple

import pyarrow as pa

SKIPPED = pa.schema(dict.fromkeys(("path", "split", "label", "reason"), pa.string()))
DUPLICATES = pa.schema(
    dict.fromkeys(("sha256", "path", "split", "label"), pa.string())
    | dict.fromkeys(("across_splits", "labels_differ"), pa.bool_())
)

Row = dict[str, Any]


class Files(NamedTuple):
    images: pa.Table  # the rows of the manifest that get a prediction
    skipped: pa.Table
    duplicates: pa.Table


def sort_files(manifest: pa.Table, undecodable: pa.Table) -> Files:
    reasons = {row["sha256"]: row["reason"] for row in undecodable.to_pylist()}
    files = [row | {"reason": row["problem"] or reasons.get(row["sha256"])} for row in manifest.to_pylist()]
    return Files(
        manifest.filter(pa.array([row["scored"] and not row["reason"] for row in files])),
        pa.Table.from_pylist([row for row in files if row["reason"]], SKIPPED),
        pa.Table.from_pylist(_duplicates([row for row in files if not row["reason"]]), DUPLICATES),
    )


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
