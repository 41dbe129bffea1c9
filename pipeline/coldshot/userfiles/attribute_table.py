"""Reading a class-by-attribute table, for the VDT paper's Visual-GT sentences."""

import math
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from coldshot.errors import ColdshotError
from coldshot.files import read_text, tidy
from coldshot.userfiles.table import NOTES, column_of, csv_errors, find_header

NUMBER = re.compile(r"[-+]?\d*[.,]?\d+([eE][-+]?\d+)? ?%?")
TOTALS = ("total", "totals", "grand total", "sum", "average", "mean")  # a spreadsheet's last row, and no class
CUB_SCORES = "attributes/class_attribute_labels_continuous.txt"
CUB_NAMES = ("attributes.txt", "attributes/attributes.txt", "../attributes.txt")  # its archive has it one level up


def is_attribute_table(path: Path) -> bool:
    return path.is_dir() or path.suffix.lower() in (".csv", ".tsv")


def read_attribute_table(path: Path) -> dict[str, dict[str, str]]:
    """For each class, the value of each attribute.

    A column named `attribute::value` holds scores, and the value with the highest wins. Any other holds the value.
    """
    headings, rows = _from_cub(path) if path.is_dir() else _from_csv(path)
    classes = {}
    for name, cells in rows:
        if not name or name in classes:
            raise ColdshotError(f"{path} has {f'two rows for {name!r}' if name else 'a row without a class'}.")
        if "".join(cells[len(headings) :]).strip():
            raise ColdshotError(f"The row {name!r} of {path} has more cells than there are attributes.")
        classes[name] = _strongest(f"The row {name!r} of {path}", zip(headings, map(tidy, cells), strict=False))
    if not any(classes.values()):
        raise ColdshotError(f"{path} gives no class an attribute.")
    return classes


def _strongest(where: str, cells: Iterable[tuple[str, str]]) -> dict[str, str]:
    values: dict[str, str] = {}
    scores: dict[str, float] = {}
    for heading, cell in (pair for pair in cells if all(pair) and not column_of(pair[0], NOTES)):
        attribute, _, value = (tidy(part.replace("_", " ")) for part in heading.lower().partition("::"))
        attribute = attribute.removeprefix("has ")
        number = float(cell.replace(",", ".").rstrip("% ")) if NUMBER.fullmatch(cell) else math.nan
        if value and math.isnan(number):
            raise ColdshotError(f"{where} has {cell!r} under {heading!r}, which needs a number.")
        if not value and not math.isnan(number):
            raise ColdshotError(f"{where} has a number under {heading!r}. Name such a column attribute::value.")
        if not value or number > scores.get(attribute, 0):
            values[attribute], scores[attribute] = value or cell, number
    return values


def _from_csv(path: Path) -> tuple[list[str], list[tuple[str, Sequence[str]]]]:
    text = read_text(path)
    with csv_errors(path):
        found = find_header(text, lambda headings: len(headings) > 1 and "class" in map(str.lower, headings))
        if found is None:
            raise ColdshotError(f"{path} needs a header with the column `class`, and a column for each attribute.")
        headings, rows = found
        place = [heading.lower() for heading in headings].index("class")
        cells = [[*row, *[""] * len(headings)] for row in rows if "".join(row).strip()]
    if cells and tidy(cells[-1][place]).lower() in TOTALS:
        cells.pop()
    return headings[:place] + headings[place + 1 :], [(tidy(row.pop(place)), row) for row in cells]


def _from_cub(folder: Path) -> tuple[list[str], list[tuple[str, Sequence[str]]]]:
    names = next((folder / file for file in CUB_NAMES if (folder / file).is_file()), folder / CUB_NAMES[0])
    files = (names, folder / "classes.txt", folder / CUB_SCORES)
    if missing := [file for file in files if not file.is_file()]:
        raise ColdshotError(f"A folder of descriptions must be CUB_200_2011, and {missing[0]} is not there.")
    headings, classes, scores = (
        [line.split() for line in read_text(file).split("\n") if line.strip()] for file in files
    )
    if len(classes) != len(scores):
        raise ColdshotError(f"{files[2]} has {len(scores)} rows, and {files[1]} has {len(classes)} classes.")
    return [line[-1] for line in headings], [(line[-1], row) for line, row in zip(classes, scores, strict=True)]
