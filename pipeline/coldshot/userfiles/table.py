"""A table that a user typed, or saved from a spreadsheet."""

import csv
import io
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from coldshot.errors import ColdshotError
from coldshot.files import tidy
from coldshot.userfiles.columns import spelling

DELIMITERS = ",;\t|"
HEADER_WITHIN_ROWS = 10
NOTES = {word: word for word in ("note", "notes", "remark", "remarks", "comment", "comments")}  # columns for people


class Row(NamedTuple):
    where: str  # for a message
    cells: dict[str, str]  # by column, for each known column of the header
    extra: list[str]  # filled cells past the end of the header


def split_rows(text: str, delimiter: str) -> Any:
    return csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)


@contextmanager
def csv_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except csv.Error as error:
        raise ColdshotError(f"{path} is not valid CSV: {error}. Look for a stray quotation mark.") from None


def column_of(heading: str, columns: Mapping[str, str]) -> str:
    """The column that a heading means, or nothing. `columns` maps spellings, in lower case without gaps, to columns."""
    return columns.get(spelling(heading), "")


def find_header(text: str, is_header: Callable[[list[str]], bool]) -> tuple[list[str], Any] | None:
    """The first row that passes `is_header`, by any delimiter, and a reader of the rows under it."""
    for delimiter in DELIMITERS:
        rows = split_rows(text, delimiter)
        for _, cells in zip(range(HEADER_WITHIN_ROWS), rows, strict=False):
            while cells and not cells[-1].strip():
                cells.pop()
            if is_header(headings := [tidy(cell) for cell in cells]):
                return headings, rows
    return None


def find_table(
    path: Path, text: str, columns: Mapping[str, str], is_header: Callable[[set[str]], bool]
) -> list[Row] | None:
    """The filled rows under the first row whose columns pass `is_header`, or None if there is no such row."""
    if not (found := find_header(text, lambda cells: is_header({column_of(cell, columns) for cell in cells}))):
        return None
    header, rows = [column_of(heading, columns) for heading in found[0]], found[1]
    if twice := [column for column in columns.values() if header.count(column) > 1]:
        raise ColdshotError(f"The header of {path} has more than one `{twice[0]}` column.")
    return [_row(f"Line {rows.line_num} of {path}", header, row) for row in rows if "".join(row).strip()]


def beside_notes(path: Path, text: str, headings: Collection[str]) -> list[str] | None:
    """The filled cells under one of the headings, in a table whose other columns hold only notes; else None."""
    columns = dict.fromkeys(headings, "wanted") | NOTES

    def is_header(cells: list[str]) -> bool:
        found = [column_of(cell, columns) for cell in cells]
        return len(found) > 1 and all(found) and found.count("wanted") == 1

    if not find_header(text, is_header):
        return None
    rows = find_table(path, text, columns, lambda header: "wanted" in header and len(header) > 1) or []
    return [row.cells["wanted"] for row in rows if row.cells["wanted"]]


def one_column(path: Path, text: str, headings: Collection[str]) -> list[str]:
    """The filled cells of a spreadsheet's only column, below its heading if it has one."""
    reader, cells = csv.reader(io.StringIO(text)), []
    for row in reader:
        check_one_line(f"Line {reader.line_num} of {path}", row)
        cells.append(tidy(",".join(row).strip(DELIMITERS + " ")))
    for place, cell in enumerate(cells[:HEADER_WITHIN_ROWS]):
        # Further down, such a word is a heading only below a gap or a remark: a class may be called "label".
        is_apart = not place or not cells[place - 1] or cells[place - 1].startswith(("#", "sep="))
        if is_apart and column_of(cell, dict.fromkeys(headings, "heading")):
            return list(filter(None, cells[place + 1 :]))
        if cell.lower() == next(iter(headings)):
            raise ColdshotError(f"Line {place + 1} of {path} may be its header. Leave a blank row below a title.")
    return list(filter(None, cells))


def check_one_line(where: str, cells: Iterable[str]) -> None:
    if any("\n" in cell.strip() for cell in cells):
        raise ColdshotError(f"{where} has a line break in a cell. Look for a stray quotation mark.")


def _row(where: str, header: list[str], cells: list[str]) -> Row:
    check_one_line(where, (cell for column, cell in zip(header, cells, strict=False) if column))
    padded = zip(header, [*map(tidy, cells), *[""] * len(header)], strict=False)
    extra = [tidy(cell) for cell in cells[len(header) :] if cell.strip()]
    return Row(where, {column: cell for column, cell in padded if column}, extra)
