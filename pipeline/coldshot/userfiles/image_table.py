"""A table with a row for each image, whether it is CSV, a workbook or JSON."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from coldshot.errors import ColdshotError, some
from coldshot.files import read_text
from coldshot.userfiles import columns
from coldshot.userfiles.records import RECORDS, read_records
from coldshot.userfiles.table import check_one_line, csv_errors, find_header
from coldshot.userfiles.workbook import WORKBOOKS, read_sheets

TABLES = (".csv", ".tsv", ".txt", *WORKBOOKS, *RECORDS)
OTHER_SHEETS = (".xls", ".xlsb", ".ods", ".numbers")  # which are not read


class ImageTable(NamedTuple):
    """`rows` gives each filled row's place, for a message, and its cell under each heading. It can be read once."""

    path: Path
    headings: list[str]
    rows: Iterator[tuple[str, dict[str, str]]]

    def column(self, names: Sequence[str]) -> str | None:
        """The heading of the best column with one of these names."""
        best, *others = columns.find_columns(self.headings, names) or [""]
        if others and columns.spelling(best) == columns.spelling(others[0]):
            raise ColdshotError(f"The header of {self.path} has more than one `{columns.spelling(best)}` column.")
        return best or None


def open_table(path: Path, *needed: Sequence[str]) -> ImageTable | None:
    """The table under the first header that has a column for each of the `needed` roles, if there is one."""

    def is_header(headings: list[str]) -> bool:
        return all(columns.find_columns(headings, names) for names in needed)

    if path.suffix.lower() not in RECORDS:
        return _delimited(path, is_header)
    records = read_records(path)
    headings = list(dict.fromkeys(key for record in records for key in record))
    blank = dict.fromkeys(headings, "")
    rows = ((f"Record {number} of {path}", blank | record) for number, record in enumerate(records, 1))
    return ImageTable(path, headings, rows) if is_header(headings) else None


def _delimited(path: Path, is_header: Callable[[list[str]], bool]) -> ImageTable | None:
    texts = read_sheets(path) if path.suffix.lower() in WORKBOOKS else {"": read_text(path)}
    with csv_errors(path):
        found = {sheet: header for sheet, text in texts.items() if (header := find_header(text, is_header))}
    if len(found) > 1:
        raise ColdshotError(f"The sheets {some(found)} of {path} each have a table. Keep one in each file.")
    return next((ImageTable(path, headings, _rows(path, headings, rows)) for headings, rows in found.values()), None)


def _rows(path: Path, headings: list[str], reader: Any) -> Iterator[tuple[str, dict[str, str]]]:
    paths = columns.find_columns(headings, columns.IMAGE)[:1]
    labels = columns.find_columns(headings, columns.LABEL + columns.SPLIT + columns.SHA256 + columns.PURPOSE)
    with csv_errors(path):
        for row in reader:
            if not "".join(row).strip():
                continue
            where = f"Line {reader.line_num} of {path}"
            if "".join(row[len(headings) :]).strip():
                raise ColdshotError(
                    f"{where} has more cells than the header. Put quotation marks round a cell with a comma."
                )
            cells = dict(zip(headings, [*row, *[""] * len(headings)], strict=False))
            # A file's name may hold a line break. A stray quotation mark also takes in a row's worth of delimiters.
            swallowed = [name for name in paths if cells[name].count(reader.dialect.delimiter) >= len(headings) - 1]
            check_one_line(where, (cells[name] for name in labels + (paths if len(row) < len(headings) else swallowed)))
            yield where, cells
