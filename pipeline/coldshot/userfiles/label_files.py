"""The tables in which a user labels images: those that `coldshot suggest` writes, or their own."""

from pathlib import Path
from typing import TypedDict

from coldshot.errors import ColdshotError
from coldshot.files import read_text
from coldshot.userfiles.table import csv_errors, find_table

SHOT, AUDIT = "shot", "audit"
COLUMNS = {"path": "path", "file": "path", "filename": "path", "image": "path", "label": "label", "class": "label"}
COLUMNS |= {"sha256": "sha256", "purpose": "purpose"}


class Labelled(TypedDict):
    """A blank label is one that the user has not filled in yet."""

    path: str
    sha256: str
    label: str
    purpose: str


def label_files(location: Path) -> list[Path]:
    """The file, or the tables in the folder, without the lock files of spreadsheets."""
    if not location.is_dir():
        return [location]
    files = [file for file in sorted(location.iterdir()) if not file.name.startswith((".", "~$"))]
    if sheets := [file for file in files if file.suffix.lower() in (".xlsx", ".xls", ".ods", ".numbers")]:
        raise ColdshotError(f"{sheets[0]} cannot be read. Save it as CSV, and move it out of that folder.")
    return [file for file in files if file.suffix.lower() in (".csv", ".tsv")]


def read_labels(location: Path) -> dict[str, list[Labelled]]:
    """The rows of each file, by its name."""
    return {file.name: _read(file) for file in label_files(location)}


def _read(file: Path) -> list[Labelled]:
    with csv_errors(file):
        rows = find_table(file, read_text(file), COLUMNS, lambda has: "label" in has and bool({"path", "sha256"} & has))
    if rows is None:
        raise ColdshotError(f"{file} needs a header with the columns `path` and `label`.")
    found = []
    for where, cells, extra in rows:
        if extra:
            raise ColdshotError(
                f"{where} has more cells than the header. Put quotation marks round a cell with a comma."
            )
        if (purpose := cells.get("purpose", "").lower() or SHOT) not in (SHOT, AUDIT):
            raise ColdshotError(f"{where} has the purpose {purpose!r}. It must be {SHOT} or {AUDIT}.")
        path, sha256 = cells.get("path", "").replace("\\", "/"), cells.get("sha256", "").lower()
        found.append(Labelled(path=path, sha256=sha256, label=cells["label"], purpose=purpose))
    return found
