"""Parquet files with image bytes, as Hugging Face datasets store them."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from coldshot.errors import ColdshotError, some
from coldshot.hashing import hash_bytes
from coldshot.sources import remote
from coldshot.sources.shards import Shards
from coldshot.sources.source import MAX_FILE_BYTES, TOO_LARGE, Choices, Entry, File, Layout, flag
from coldshot.sources.urls import is_remote
from coldshot.userfiles.class_file import check_label_count
from coldshot.userfiles.columns import LABEL, PARQUET, find_columns, spelling
from coldshot.userfiles.names import label_text

BATCH_ROWS = 64
MAX_RATIO = 100  # images hardly compress, so a large row group that does holds something else


class ParquetImages(Shards):
    def __init__(self, files: Sequence[File], alone: bool, choices: Choices) -> None:
        super().__init__(files, alone, choices)
        with _open(self._files[0]) as parquet:
            _columns(self._files[0], parquet.schema_arrow, choices.label_column)
            self._headings = parquet.schema_arrow.names

    def _arrange(self) -> Layout:
        lists = {tuple(names): file.path for file, _, names in self._scans if names}
        if len(lists) > 1:
            raise ColdshotError(f"{some(lists.values())} have different class names, so they are not one dataset.")
        names = {str(index): name for index, name in enumerate(next(iter(lists), ()))}
        # Hugging Face marks a row whose label is withheld with -1.
        withheld = "-1" if names else None
        entries = [
            entry._replace(
                path=entry.path or f"{'' if self._alone else f'{file.path} '}row {number}",
                split=entry.split or self._split(file),
                label=None if entry.label == withheld else entry.label,
            )
            for file, entries, _ in self._scans
            for number, entry in enumerate(entries)
        ]
        if column := self._choices.label_column or next(iter(find_columns(self._headings, LABEL)), None):
            return Layout(entries, names, f"the column {column!r}")
        known = {heading for role in PARQUET.values() for heading in find_columns(self._headings, role)}
        others = [heading for heading in self._headings if heading not in known]
        note = f"There is no column `label`. If it is one of {some(others)}, give {flag('label_column', 'NAME')}."
        return Layout(entries, names, "", [note] * bool(others))

    def _scan(self, file: File) -> tuple[list[Entry], list[str]]:
        entries = []
        with _open(file) as parquet:
            columns, names = _columns(file, parquet.schema_arrow, self._choices.label_column)
            for row in _rows(parquet, columns):
                path, split, label = (label_text(row.get(role)) for role in ("path", "split", "label"))
                problem = row.get("problem") or ("the row holds no image bytes" if row["image"] is None else None)
                sha256 = None if problem else hash_bytes(row["image"])
                entries.append(Entry(path or "", sha256, split or "", label, problem))
        return entries, names

    def _images(self, file: File) -> Iterator[bytes]:
        with _open(file) as parquet:
            rows = _rows(
                parquet, {"image": _columns(file, parquet.schema_arrow, self._choices.label_column)[0]["image"]}
            )
            yield from (row["image"] for row in rows if row["image"] is not None)


def holds_images(file: File) -> bool:
    with _open(file) as parquet:
        return any(_holds_bytes(field.type) for field in parquet.schema_arrow)


@contextmanager
def _open(file: File) -> Iterator[pq.ParquetFile]:
    with remote.opened(file, seeks=True) as stream:
        try:
            # With a buffer, Arrow reads page by page instead of a whole row group.
            source = stream if is_remote(file.location) else file.location
            with pq.ParquetFile(source, buffer_size=remote.BLOCK_BYTES, pre_buffer=False) as parquet:
                yield parquet
        except (pa.ArrowException, OSError) as error:
            if is_remote(file.location) and not isinstance(error, pa.ArrowException):
                raise  # the network's
            raise ColdshotError(f"{file.location} cannot be read as Parquet: {error}") from None


def _columns(file: File, schema: pa.Schema, label: str | None) -> tuple[dict[str, str], list[str]]:
    """The column for each role, and the class names."""
    roles = PARQUET | ({"label": (spelling(label),)} if label else {})
    columns = {role: found[0] for role, names in roles.items() if (found := find_columns(schema.names, names))}
    if label and "label" not in columns:
        raise ColdshotError(f"`label_column` is {label!r}, and {file.location} has only {some(schema.names, 10)}.")
    with_bytes = [field.name for field in schema if _holds_bytes(field.type)]
    if columns.get("image") not in with_bytes:
        if len(with_bytes) != 1:
            raise ColdshotError(
                f"{file.location} needs a column `image` that holds each image's bytes. "
                f"Its columns are {some(schema.names, 10)}."
            )
        columns["image"] = with_bytes[0]
    if "label" in columns and pa.types.is_nested(schema.field(columns["label"]).type):
        raise ColdshotError(f"The column {columns['label']!r} of {file.location} must hold one label for each image.")
    about = json.loads((schema.metadata or {}).get(b"huggingface", "{}"))
    names = list(about.get("info", {}).get("features", {}).get(columns.get("label"), {}).get("names", []))
    check_label_count(names, file.location)
    return columns, names


def _rows(parquet: pq.ParquetFile, columns: dict[str, str]) -> Iterator[dict[str, Any]]:
    """Arrow cannot skip one value, so a row group's sizes decide how much of it is read at once, if any."""
    for number in range(parquet.num_row_groups):
        group = parquet.metadata.row_group(number)
        chunks = [group.column(place) for place in range(group.num_columns)]
        chunks = [c for c in chunks if c.path_in_schema in (columns["image"], f"{columns['image']}.bytes")]
        size, packed = sum(c.total_uncompressed_size for c in chunks), sum(c.total_compressed_size for c in chunks)
        if size > MAX_FILE_BYTES and (size > MAX_FILE_BYTES * group.num_rows or size > MAX_RATIO * packed):
            others = {role: name for role, name in columns.items() if role != "image"}
            rows = _read(parquet, number, others, BATCH_ROWS) if others else [{}] * group.num_rows
            problem = TOO_LARGE if group.num_rows == 1 else f"in a row group that unpacks to {size >> 20:,} MB"
            yield from (row | {"image": None, "problem": problem} for row in rows)
            continue
        for row in _read(parquet, number, columns, max(1, min(BATCH_ROWS, MAX_FILE_BYTES // max(size, 1)))):
            if isinstance(image := row["image"], dict):
                row |= {"image": image["bytes"], "path": row.get("path") or image.get("path")}
            yield row | {"image": None, "problem": TOO_LARGE} if len(row["image"] or b"") > MAX_FILE_BYTES else row


def _read(parquet: pq.ParquetFile, group: int, columns: dict[str, str], at_once: int) -> Iterator[dict[str, Any]]:
    for batch in parquet.iter_batches(at_once, [group], list(columns.values()), use_threads=False):
        yield from ({role: stored[name] for role, name in columns.items()} for stored in batch.to_pylist())


def _holds_bytes(kind: pa.DataType) -> bool:
    if pa.types.is_struct(kind):
        return "bytes" in kind.names
    return bool(pa.types.is_binary(kind) or pa.types.is_large_binary(kind) or pa.types.is_binary_view(kind))
