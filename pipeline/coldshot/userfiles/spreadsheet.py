"""CSV files that are safe to open in a spreadsheet."""

import csv
import re
from pathlib import Path
from typing import TextIO

import pyarrow as pa

from coldshot.files import replacing

# A spreadsheet runs a cell that starts so as a formula. A plain number, such as the class id -1, is harmless.
_FORMULA = re.compile(r"(?![-+]\d+(\.\d+)?\Z)(\s*[=+\-@]|[\t\r])")


def write_csv(path: Path, table: pa.Table, delimiter: str = ",") -> None:
    with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        write_rows(file, table, delimiter)


def write_rows(file: TextIO, table: pa.Table, delimiter: str = ",") -> None:
    writer = csv.writer(file, delimiter=delimiter)
    writer.writerow(table.column_names)
    for batch in table.to_batches(8192):
        writer.writerows(zip(*(map(_cell, column.to_pylist()) for column in batch.columns), strict=True))


def _cell(value: object) -> object:
    if isinstance(value, str):
        return f"'{value}" if _FORMULA.match(value) else value
    if isinstance(value, bool):
        return "true" if value else "false"
    return f"{value:.4f}" if isinstance(value, float) else value
