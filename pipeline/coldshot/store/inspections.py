"""What decoding found in each image. The pool and the image stores keep it, so that no file is decoded for it twice."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from coldshot.store.outputs.names import INSPECTIONS
from coldshot.store.outputs.tables import read_table, write_table

INSPECTIONS_KIND = "inspections"  # of a shelf in the pool
SCHEMA = pa.schema(
    {"sha256": pa.string(), "decoder": pa.int32(), "since": pa.int32(), "blank": pa.bool_(), "problem": pa.string()}
)


class Inspection(NamedTuple):
    """`decoder` is the version that looked at the file, and `since` the first one that gave the same pixels.

    `problem` says why it does not decode. The defaults are all that is known of a file that version 1 decoded.
    """

    decoder: int = 1
    since: int = 1
    blank: bool = False
    problem: str | None = None


def write_inspections(store: Path, found: Mapping[str, Inspection]) -> None:
    rows = [{"sha256": sha256, **found[sha256]._asdict()} for sha256 in sorted(found)]
    write_table(store / INSPECTIONS, pa.Table.from_pylist(rows, SCHEMA))


def read_inspections(file: Path) -> dict[str, Inspection]:
    hashes, *fields = read_table(file).select(SCHEMA.names).to_pydict().values()
    return dict(zip(hashes, map(Inspection, *fields, strict=False), strict=True))


def blank_images(store: Path) -> set[str]:
    """Their hashes. A store of 0.2.0 knows of none."""
    if not (store / INSPECTIONS).exists():
        return set()
    table = read_table(store / INSPECTIONS)
    return set(table["sha256"].filter(table["blank"]).to_pylist())
