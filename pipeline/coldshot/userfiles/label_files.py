"""The tables in which a user labels images: those that `coldshot suggest` writes, or their own."""

import re
from pathlib import Path
from typing import NotRequired, TypedDict

from coldshot.console import say
from coldshot.errors import ColdshotError, some
from coldshot.files import tidy
from coldshot.userfiles import columns
from coldshot.userfiles.image_table import OTHER_SHEETS, TABLES, ImageTable, open_table
from coldshot.userfiles.labels import one_label

SHOT, AUDIT = "shot", "audit"
MAY_BE_NOTES = (".txt", ".json")  # in a folder of label files, such a file need not be a table


class Labelled(TypedDict):
    """A blank label is one that the user has not filled in yet."""

    path: str
    sha256: str
    label: str
    purpose: str
    draw: NotRequired[int]  # an audit's rows are numbered as they were drawn
    by: NotRequired[str]  # the person
    time: NotRequired[str]  # of an answer in the review page: ISO 8601 in UTC, which sorts as text


def read_labels(location: Path) -> dict[str, list[Labelled]]:
    """The rows of a file, or of each table in a folder, by the file's name. Any other file there is named."""
    files, found = [location], {}
    if in_folder := location.is_dir():
        files = [file for file in sorted(location.iterdir()) if not file.name.startswith((".", "~$"))]  # lock files
    for file in files:
        if (ending := file.suffix.lower()) in OTHER_SHEETS:
            raise ColdshotError(f"{file} cannot be read. Save it as CSV or .xlsx, and move it out of that folder.")
        if in_folder and (ending not in TABLES or file.is_dir()):
            continue
        if table := open_table(file, columns.IMAGE + columns.SHA256, columns.ANY_LABEL):
            found[file.name] = _rows(table)
        elif not (in_folder and ending in MAY_BE_NOTES):
            raise ColdshotError(f"{file} needs a header with the columns `path` and `label`.")
    if unread := [file.name for file in files if file.name not in found]:
        say(f"Not read in {location}: {some(unread)}. Labels need a table with the columns `path` and `label`.")
    return found


def _rows(table: ImageTable) -> list[Labelled]:
    roles = (columns.IMAGE, columns.SHA256, columns.PURPOSE, columns.ANY_LABEL, columns.DRAW, columns.BY, columns.TIME)
    headings, found = [table.column(names) for names in roles], []
    for where, cells in table.rows:
        path, sha256, purpose, label, draw, by, time = (cells[heading] if heading else "" for heading in headings)
        if (purpose := tidy(purpose).lower() or SHOT) not in (SHOT, AUDIT):
            raise ColdshotError(f"{where} has the purpose {purpose!r}. It must be {SHOT} or {AUDIT}.")
        path, sha256 = tidy(path).replace("\\", "/"), tidy(sha256).lower()
        found.append(Labelled(path=path, sha256=sha256, label=one_label(where, label), purpose=purpose))
        if purpose == AUDIT and (draw := tidy(draw)):
            found[-1]["draw"] = _whole_number(where, draw)
        if by := tidy(by):
            found[-1]["by"] = by
        if time := tidy(time):
            found[-1]["time"] = time
    return found


def _whole_number(where: str, cell: str) -> int:
    """A spreadsheet may add decimals, and a mark between the thousands."""
    if not (match := re.fullmatch(r"(\d{1,9}|\d{1,3}(?:[,.' ]\d{3}){1,2})(?:[.,]00?)?", cell)):
        raise ColdshotError(f"{where} has {cell!r} under `draw`, where `coldshot suggest` wrote a whole number.")
    return int(re.sub(r"\D", "", match[1]))
