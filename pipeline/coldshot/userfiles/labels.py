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

_MARKS = {"0": False, "0.0": False, "false": False, "": False, "1": True, "1.0": True, "true": True}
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
    """Each row's marked heading, if the columns hold nothing but marks."""
    marks = [[_MARKS.get(cells[heading].strip().lower()) for heading in headings] for _, cells in rows]
    if len(headings) < 2 or any(None in row for row in marks) or not any(map(any, marks)):
        return None
    labels = []
    for (where, _), row in zip(rows, marks, strict=True):
        if len(marked := [heading for heading, mark in zip(headings, row, strict=True) if mark]) > 1:
            raise SeveralLabelsError(where, marked)
        labels.append(next(iter(marked), None))
    return labels


def are_captions(texts: Sequence[str]) -> bool:
    """Whether texts mostly differ, and are long."""
    words = sum(len(text.split()) for text in texts)
    return 2 * len(set(texts)) > len(texts) and words > _CAPTION_WORDS * len(texts)
