"""The images, labels and splits that one table's rows give."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from coldshot.config.urls import public
from coldshot.errors import ColdshotError, some
from coldshot.files import tidy
from coldshot.sources.layouts.folders import is_unsorted
from coldshot.sources.source import Choices, flag
from coldshot.sources.splits import split_kind, split_word
from coldshot.userfiles import columns
from coldshot.userfiles.class_file import check_label_count
from coldshot.userfiles.image_table import ImageTable
from coldshot.userfiles.labels import Rows, SeveralLabelsError, are_captions, column_labels, one_hot_labels

# A file with such a word in its name is meant to hold labels.
_SAYS_LABELS = re.compile("label|class|annot|truth|solution")


class Labels(NamedTuple):
    """A label and a split for each row."""

    labels: list[str | None]
    splits: list[str]
    notes: list[str]


def stem(path: str) -> str:
    return posixpath.splitext(posixpath.basename(path))[0]


def says_labels(path: str) -> bool:
    return bool(_SAYS_LABELS.search(stem(path).lower()) or split_word(stem(path))[0])


def narrowed(where: str, written: str, splits: Mapping[str, str], stated: str, own: str | None) -> str | None:
    """The one image that a row means, of those that fit its path or id. `splits` has the split of each, by its path.

    Competitions number each split from 1. Then `1` is train/1.jpg in train.csv and in labels.csv, and is not
    test/1.jpg even where train/ is missing. `stated` is the row's split, and `own` is that in the table's name.
    """
    kinds = {path: split_word(split)[0] for path, split in splits.items()}
    if own and not stated and "/" not in written:
        kinds = {path: kind for path, kind in kinds.items() if {kind, own} != {"train", "test"}}
    found = [path for path, kind in kinds.items() if kind == (split_word(stated)[0] or own or "train")] or list(kinds)
    if len(found) > 1:
        raise ColdshotError(
            f"{where} has {public(written)!r}, which may be any of {some(found)}. Write its whole path."
        )
    return next(iter(found), None)


def read_rows(table: ImageTable) -> Rows:
    """A table with too many labels is refused before it is all in memory."""
    rows, labels, heading = [], set[str](), table.column(columns.LABEL)
    for where, cells in table.rows:
        rows.append((where, cells))
        labels.add(cells[heading] if heading else "")
        check_label_count(labels, table.path)
    return rows


def labels_of(table: ImageTable, rows: Rows, image: str, choices: Choices) -> Labels:
    """`image` is the heading of the column that names the images."""
    split = table.column(columns.SPLIT)
    splits = [tidy(cells[split]) if split else "" for _, cells in rows]
    others = [heading for heading in table.headings if heading and heading not in (image, split)]
    try:
        labels = _labels(table, rows, others, choices)
    except SeveralLabelsError as error:
        raise ColdshotError(f"{error} To read one column alone, give {flag('label_column', 'NAME')}.") from None
    notes, spellings = [], defaultdict(list)
    if labels is None and others:
        mend = f"If one of {some(others, 10)} holds them, give {flag('label_column', 'NAME')}."
        notes.append(f"{table.path} has no column `label`, so it gives no labels. {mend}")
    found = set(filter(None, labels or ()))
    check_label_count(found, table.path)
    for label in sorted(found):
        spellings[label.casefold()].append(label)
    if alike := [" and ".join(same) for same in spellings.values() if len(same) > 1]:
        notes.append(f"{table.path} has labels that differ only in case, and each is its own class: {some(alike)}")
    blank = set(filter(is_unsorted, found)) if choices.labelled else set()
    return Labels(
        [None if label in blank else label for label in labels or [None] * len(rows)],
        [name.lower() if split_kind(name) else name for name in splits],
        notes,
    )


def _labels(table: ImageTable, rows: Rows, others: Sequence[str], choices: Choices) -> list[str | None] | None:
    if choices.labelled and choices.label_column:
        heading = table.column([columns.spelling(choices.label_column)])
        return column_labels(rows, heading) if heading else None
    if heading := table.column(columns.LABEL):
        return column_labels(rows, heading)
    if not choices.labelled:
        return None
    if heading := table.column(columns.LIKELY_LABEL):
        return column_labels(rows, heading)
    if labels := one_hot_labels(rows, others):
        return labels
    if len(others) == 1 and says_labels(table.path.name):
        labels = column_labels(rows, others[0])
        filled = list(filter(None, labels))
        return labels if len(set(filled)) < len(filled) and not are_captions(filled) else None
    return None
