"""Writing `classify --out`, which never takes the place of a person's work."""

import csv
import os
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

import pyarrow as pa

from coldshot.config import settings
from coldshot.errors import ColdshotError
from coldshot.files import replacing
from coldshot.hashing import hash_bytes, hash_file
from coldshot.store.outputs.tables import write_table
from coldshot.userfiles.spreadsheet import write_csv

WRITERS: dict[str, Callable[[Path, pa.Table], None]] = {
    ".parquet": write_table,
    ".pq": write_table,
    ".tsv": partial(write_csv, delimiter="\t"),
}
OTHER_FORMATS = (".json", ".jsonl", ".xlsx", ".xls", ".ods", ".html", ".arrow", ".feather", ".gz", ".zip")
FIRST_COLUMNS = ["path", "prediction", "confidence"]
LAST_COLUMNS = ("given", "label_set")


def check_out(out: Path) -> None:
    """Before the long work."""
    if out.suffix.lower() in OTHER_FORMATS:
        raise ColdshotError(f"{out} would not hold what its name says. Let --out end in .csv, .tsv or .parquet.")
    folder = next(above for above in out.resolve().parents if above.exists())
    if out.is_dir() or not folder.is_dir() or not os.access(out if out.exists() else folder, os.W_OK):
        raise ColdshotError(f"{out} cannot be written. Choose another --out.")
    if out.is_file() and out.stat().st_size:
        record = _record(out)
        if not (record.read_text() == hash_file(out) if record.exists() else _looks_untouched(out)):
            raise ColdshotError(
                f"{out} holds something other than predictions, or has been edited since it was written. "
                "Choose another --out, or delete it."
            )


def write_out(out: Path, table: pa.Table) -> None:
    check_out(out)  # again, since it may have been edited meanwhile
    WRITERS.get(out.suffix.lower(), write_csv)(out, table)
    if out.is_file():
        with suppress(OSError), replacing(_record(out)) as draft:  # a read-only home keeps no record
            draft.write_text(hash_file(out))


def _record(out: Path) -> Path:
    """Where this machine keeps the hash of what it last wrote there."""
    return settings.cache_dir() / "written" / hash_bytes(os.fsencode(out.resolve()))


def _looks_untouched(out: Path) -> bool:
    """For a CSV from another machine or release: no column is added, no label filled in, and no answer changed."""
    with suppress(csv.Error, KeyError), out.open(encoding="utf-8", errors="replace", newline="") as file:
        columns = list((rows := csv.DictReader(file)).fieldnames or ())
        if columns[:3] == FIRST_COLUMNS and columns[-1] in LAST_COLUMNS:
            return all(
                row["prediction"] == row["top1"] and row["label"] in ("", *row["path"].split("/")[:-1]) for row in rows
            )
    return False
