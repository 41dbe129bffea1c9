"""The label files that come with a dataset's images, such as Hugging Face's metadata.csv."""

import posixpath
import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from fnmatch import fnmatchcase
from functools import cache
from itertools import compress
from pathlib import Path
from typing import NamedTuple

from coldshot.config.urls import public
from coldshot.errors import ColdshotError, some
from coldshot.files import read_text
from coldshot.sources.layouts.tables import labels_of, narrowed, read_rows, says_labels, stem
from coldshot.sources.source import NO_LABELS, AbsentError, Choices, Entry, flag
from coldshot.sources.splits import split_word
from coldshot.sources.urls import reaching
from coldshot.userfiles import columns
from coldshot.userfiles.image_table import OTHER_SHEETS, TABLES, ImageTable, open_table
from coldshot.userfiles.labels import Rows, SeveralLabelsError, are_captions
from coldshot.userfiles.names import WNID, is_code
from coldshot.userfiles.paths import PathIndex

# With more files of one ending, they describe single images or clips, and only those named as labels are opened.
MOST_UNNAMED = 20
# Most files with these endings are prose, boxes or shards, so one that holds labels must say so in its name.
_SELDOM_LABELS = (".txt", ".parquet")
_UNKNOWN_TABLES = (".mat", ".xml", ".pkl", ".npy", ".yaml", ".yml", *OTHER_SHEETS)  # named, since they are not read
_NEVER_LABELS = re.compile("submission|readme|licen[cs]e|_stats$")  # Kaggle's sample submission has made-up labels


class Matched(NamedTuple):
    """A table, the heading of its column that names images, and the images that each row may mean."""

    table: ImageTable
    rows: Rows
    heading: str
    images: list[list[int]]


def is_metadata(path: str, choices: Choices) -> bool:
    """Whether a file may be a table of labels, by its name."""
    if choices.metadata:
        pattern = posixpath.normpath(choices.metadata.replace("\\", "/"))
        return f"/{path}".endswith(f"/{pattern}") or fnmatchcase(f"/{path}", f"*/{pattern}")
    if path.lower().endswith(_SELDOM_LABELS + _UNKNOWN_TABLES) and not _is_named(path):
        return False
    return path.lower().endswith(TABLES + _UNKNOWN_TABLES) and not _NEVER_LABELS.search(stem(path).lower())


def _is_named(path: str) -> bool:
    return says_labels(path) or stem(path).lower().endswith("metadata")


class Metadata:
    """What the label files say: `labels` and `splits`, by an image's place in `entries`.

    They are `spare` where the folders give classes. A fault in one is then a note, and otherwise stops the run.
    """

    def __init__(self, entries: Sequence[Entry], files: Mapping[str, Path], choices: Choices, spare: bool) -> None:
        self.labels: dict[int, str] = {}
        self.splits: dict[int, str] = {}
        self.used: list[str] = []
        self.unread: list[str] = []
        self.notes: list[str] = []
        self._entries, self._choices = entries, choices
        self._given_by: dict[int, str] = {}
        self._index = cache(self._index_below)
        for path in _candidates(files, choices):
            matched = None
            try:
                with reaching(files[path]):
                    matched = self._match(path, files[path])
                if not matched or not self._add(path, matched):
                    self.unread.append(path)
            except AbsentError:
                raise
            except (ColdshotError, OSError) as error:
                if not spare and (matched or choices.metadata or _must_be_labels(path)):
                    raise ColdshotError(f"{error} To go on without labels, give {NO_LABELS}.") from None
                self.notes.append(f"{path} was not read: {error}")
        if choices.metadata and not self.labels:
            why = " ".join(self.notes) or "It needs a column `path` that names the images, and a column `label`."
            raise ColdshotError(f"`metadata` is {choices.metadata!r}, which gives no image a label. {why}")

    def _match(self, path: str, file: Path) -> Matched | None:
        if path.lower().endswith(_UNKNOWN_TABLES):
            return None
        table = open_table(file, columns.IMAGE) or _without_header(file)
        if table is None or (table.column(columns.PREDICTION) and not self._choices.metadata):  # our own output
            return None
        rows, folder = read_rows(table), posixpath.dirname(path)
        while folder and not self._index(folder)[0]:  # as in annotations/, beside images/
            folder = posixpath.dirname(folder)
        places, index = self._index(folder)
        for heading in columns.find_columns(table.headings, columns.IMAGE):
            if any(found := index.match([cells[heading] for _, cells in rows])):
                return Matched(table, rows, heading, [[places[n] for n in meant] for meant in found])
        if rows and (named := table.column(columns.PATH)) and table.column(columns.ANY_LABEL):
            written, like = public(rows[0][1][named]), self._entries[places[0]].path
            raise ColdshotError(f"{file} names none of the images. It has {written!r}, and they are like {like!r}.")
        return None

    def _index_below(self, folder: str) -> tuple[list[int], PathIndex]:
        prefix = folder and f"{folder}/"
        places = [place for place, entry in enumerate(self._entries) if entry.path.startswith(prefix)]
        return places, PathIndex([self._entries[place].path.removeprefix(prefix) for place in places], own=True)

    def _add(self, path: str, matched: Matched) -> bool:
        """Whether the table turns out to be about these images. One with a fault adds nothing."""
        table, rows, heading, images = matched
        strays = [public(cells[heading]) for (_, cells), meant in zip(rows, images, strict=True) if not meant]
        rows, images = list(compress(rows, images)), list(filter(None, images))
        labels, splits, notes = labels_of(table, rows, heading, self._choices)
        written = [cells[heading] for _, cells in rows]
        own = split_word(stem(path))[0]
        is_distinct = all(labels) and len(set(labels)) == len(labels) < len(self._entries)
        if is_distinct and not own and not table.column(columns.PATH) and all(map(str.isdecimal, written)):
            return False  # rows such as `0,cat` name the classes, and only happen to fit 0.jpg and 1.jpg
        if (tagged := next((n for n, label in enumerate(labels) if label and ";" in label), None)) is not None:
            raise SeveralLabelsError(rows[tagged][0], (labels[tagged] or "").split(";"))
        given, placed = dict[int, str](), dict[int, str]()
        for (where, _), name, label, split, meant in zip(rows, written, labels, splits, images, strict=True):
            found = {self._entries[n].path: n for n in meant}
            one = narrowed(where, name, {at: self._entries[n].split for at, n in found.items()}, split, own)
            if one is None:
                strays.append(public(name))
                continue
            image = found[one]
            placed[image] = split or _split_by_file(own, self._entries[image].split)
            if label and (before := self.labels.get(image) or given.setdefault(image, label)) != label:
                other = self._given_by.get(image)
                mend = f"Give {flag('metadata', 'FILE')} to read only one." if other else "An image gets one class."
                raise ColdshotError(
                    f"{where} gives {one} the label {label!r}, and {other or 'an earlier row'} has {before!r}. {mend}"
                )
        if strays and placed:
            notes.append(f"{len(strays):,} rows of {path} name no image, and are not used: {some(strays, 3)}.")
        self.notes += notes
        self.labels |= given
        self._given_by |= dict.fromkeys(given, path)
        self.splits |= {image: split for image, split in placed.items() if split}
        self.used += [path] * bool(placed and any(labels))
        return bool(placed)


def _split_by_file(kind: str | None, folder: str) -> str:
    """The split of an image in train.csv or val.csv. Both may be cut from the folder train/."""
    return kind if kind and (not folder or split_word(folder)[0] == "train" != kind) else folder


def _must_be_labels(path: str) -> bool:
    """Whether a file's name leaves no doubt. train.csv may have come without its images, and classes.txt has none."""
    is_loose = path.lower().endswith((".json", ".txt")) and "label" not in stem(path).lower()
    return _is_named(path) and not is_loose and not split_word(stem(path))[0]


def _candidates(files: Collection[str], choices: Choices) -> list[str]:
    found = [path for path in files if is_metadata(path, choices)]
    if choices.metadata and not found:
        raise ColdshotError(f"`metadata` is {choices.metadata!r}, and there is no such file among the images.")
    counts = Counter(posixpath.splitext(path)[1] for path in found)
    return [p for p in found if choices.metadata or _is_named(p) or counts[posixpath.splitext(p)[1]] <= MOST_UNNAMED]


def _without_header(file: Path) -> ImageTable | None:
    """Lines of an image and its label, as Caffe's lists and Tiny-ImageNet's are. Numbers after them are a box."""
    if file.suffix.lower() not in (".txt", ".csv", ".tsv"):
        return None
    lines = [(number, line.strip()) for number, line in enumerate(read_text(file).split("\n"), 1) if line.strip()]
    delimiter = next((sign for sign in "\t,;" if lines and sign in lines[0][1]), None)
    rows = {f"Line {n} of {file}": [cell.strip('" ') for cell in line.split(delimiter)] for n, line in lines}
    widths, labels = set(map(len, rows.values())), [row[1] for row in rows.values() if len(row) > 1]
    if len(widths) != 1 or not labels or are_captions(labels):
        return None
    if widths != {2} and (any(map(_is_number, labels)) or not all(_is_number(row[2]) for row in rows.values())):
        return None
    if any(map(_is_number, labels)) and not says_labels(file.name):  # sizes or scores
        return None
    return ImageTable(file, ["name", "label"], ((at, {"name": row[0], "label": row[1]}) for at, row in rows.items()))


def _is_number(text: str) -> bool:
    return is_code(text) and not WNID.fullmatch(text)
