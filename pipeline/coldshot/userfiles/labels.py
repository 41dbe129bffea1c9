"""The labels in a table of images: in one column, or as a column of 0 and 1 for each class."""

import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress

from coldshot.errors import ColdshotError, some
from coldshot.files import tidy
from coldshot.userfiles.records import SEVERAL, flat
from coldshot.userfiles.table import check_one_line

Rows = Sequence[tuple[str, Mapping[str, str]]]

# Shares of the rows. A column that is mostly 0 and 1 is a class's, with slips; flags are seldom set one to a row.
_MOSTLY, _NEARLY_ALL = 0.75, 0.9
_CAPTION_WORDS = 3  # a class's name seldom has more


class SeveralLabelsError(ColdshotError):
    def __init__(self, where: str, labels: Sequence[str]) -> None:
        super().__init__(f"{where} gives one image the labels {some(labels)}, and an image gets one class.")


def one_label(where: str, cell: str) -> str:
    if cell.startswith('{"choices"'):  # as Label Studio writes a list in a CSV file
        with suppress(ValueError, RecursionError):
            cell = flat(json.loads(cell))
    if SEVERAL in cell:
        raise SeveralLabelsError(where, cell.split(SEVERAL))
    check_one_line(where, [cell])
    return tidy(cell)


def column_labels(rows: Rows, heading: str) -> list[str | None]:
    labels = [one_label(where, cells[heading]) for where, cells in rows]
    if all(re.fullmatch(r"\d+\.0", label) for label in set(labels) - {""}):  # as pandas writes numbers beside blanks
        labels = [label[:-2] for label in labels]
    return [label or None for label in labels]


def one_hot_labels(rows: Rows, headings: Sequence[str]) -> list[str | None] | None:
    """Each row's marked heading, if two or more columns hold 0 and 1. Beside other columns, those may be mere flags."""
    marks = {heading: [_mark(cells[heading]) for _, cells in rows] for heading in headings}
    marks = {heading: column for heading, column in marks.items() if column.count(None) <= (1 - _MOSTLY) * len(rows)}
    marked = [[heading for heading, column in marks.items() if column[n]] for n in range(len(rows))]
    singles = sum(len(found) == 1 for found in marked)
    if len(marks) < 2 or not any(marked) or (len(marks) < len(headings) and singles < _NEARLY_ALL * len(rows)):
        return None
    for number, (where, cells) in enumerate(rows):
        if odd := [heading for heading, column in marks.items() if column[number] is None]:
            raise ColdshotError(f"{where} has {cells[odd[0]]!r} under {odd[0]!r}, where 0 or 1 should be.")
        if len(marked[number]) > 1:
            raise SeveralLabelsError(where, marked[number])
    return [next(iter(found), None) for found in marked]


def _mark(cell: str) -> bool | None:
    word = cell.strip().lower()
    with suppress(ValueError):
        return {0.0: False, 1.0: True}.get(float(word))
    return {"": False, "false": False, "true": True}.get(word)


def are_captions(texts: Sequence[str]) -> bool:
    """Whether texts mostly differ, and are long."""
    words = sum(len(text.split()) for text in texts)
    return 2 * len(set(texts)) > len(texts) and words > _CAPTION_WORDS * len(texts)
