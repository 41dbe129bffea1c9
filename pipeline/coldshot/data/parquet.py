"""A Parquet file with image bytes, as Hugging Face datasets store them."""

import json
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from coldshot.data.source import Entry
from coldshot.errors import ColdshotError, some
from coldshot.hashing import FileMemory, hash_bytes

BATCH_ROWS = 64
COLUMNS = {
    "image": ("image", "img"),
    "label": ("label", "labels", "class", "fine_label"),
    "split": ("split",),
    "path": ("path", "file_name", "filename"),
}


class ParquetImages:
    def __init__(self, path: Path) -> None:
        self._path = path
        with self._open() as file:
            self._schema = file.schema_arrow
        self._columns = self._find_columns()

    def fingerprint(self) -> str:
        with FileMemory(self._path) as digest:
            return digest(self._path)

    def entries(self) -> list[Entry]:
        entries = []
        for number, row in enumerate(self._rows()):
            data = row["image"]
            path, split = _text(row.get("path")) or f"row {number}", _text(row.get("split")) or ""
            # Hugging Face marks a row whose label is withheld with -1.
            label = None if row.get("label") == -1 and self._names else _text(row.get("label"))
            if data is None:
                entries.append(Entry(path, None, split, label, "the row holds no image bytes"))
            else:
                entries.append(Entry(path, hash_bytes(data), split, label))
        return entries

    def label_names(self) -> dict[str, str]:
        return {str(index): name for index, name in enumerate(self._names)}

    def read(self, wanted: Collection[str]) -> Iterator[tuple[str, bytes]]:
        left = set(wanted)
        for row in self._rows():
            if row["image"] is not None and (sha256 := hash_bytes(row["image"])) in left:
                left.remove(sha256)
                yield sha256, row["image"]
            if not left:
                return

    @cached_property
    def _names(self) -> list[str]:
        about = json.loads((self._schema.metadata or {}).get(b"huggingface", "{}"))
        return list(about.get("info", {}).get("features", {}).get(self._columns.get("label"), {}).get("names", []))

    def _find_columns(self) -> dict[str, str]:
        folded = {name.strip().lower(): name for name in self._schema.names}
        columns = {}
        for role, spellings in COLUMNS.items():
            if found := [folded[spelling] for spelling in spellings if spelling in folded]:
                columns[role] = found[0]
        with_bytes = [field.name for field in self._schema if _holds_bytes(field.type)]
        if columns.get("image") not in with_bytes:
            if len(with_bytes) != 1:
                raise ColdshotError(
                    f"{self._path} needs a column `image` that holds each image's bytes. "
                    f"Its columns are {some(self._schema.names, 10)}."
                )
            columns["image"] = with_bytes[0]
        if "label" in columns and pa.types.is_nested(self._schema.field(columns["label"]).type):
            raise ColdshotError(f"The column {columns['label']!r} of {self._path} must hold one label for each image.")
        return columns

    def _rows(self) -> Iterator[dict[str, Any]]:
        with self._open() as file:
            for batch in file.iter_batches(BATCH_ROWS, columns=list(self._columns.values())):
                for stored in batch.to_pylist():
                    row = {role: stored[name] for role, name in self._columns.items()}
                    if isinstance(image := row["image"], dict):
                        row |= {"image": image["bytes"], "path": row.get("path") or image.get("path")}
                    yield row

    @contextmanager
    def _open(self) -> Iterator[pq.ParquetFile]:
        try:
            # With a buffer, Arrow reads page by page instead of a whole row group.
            with pq.ParquetFile(self._path, buffer_size=2**20, pre_buffer=False) as file:
                yield file
        except (pa.ArrowException, OSError) as error:
            raise ColdshotError(f"{self._path} cannot be read as Parquet: {error}") from None


def _holds_bytes(kind: pa.DataType) -> bool:
    if pa.types.is_struct(kind):
        return "bytes" in kind.names
    return bool(pa.types.is_binary(kind) or pa.types.is_large_binary(kind) or pa.types.is_binary_view(kind))


def _text(value: object) -> str | None:
    if isinstance(value, float):  # pandas stores whole numbers as floats in a column with gaps
        value = None if value != value else int(value) if value.is_integer() else value
    return None if value is None else str(value).strip() or None
