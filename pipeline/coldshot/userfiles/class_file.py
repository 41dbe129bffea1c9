"""Reading a user's class file: one name a line, or a table."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sized
from itertools import islice
from pathlib import Path
from typing import NotRequired, TypedDict

from coldshot.errors import ColdshotError, some
from coldshot.files import read_text, tidy
from coldshot.userfiles.class_list import filled_lines, listed_names
from coldshot.userfiles.columns import CLASS_TABLE
from coldshot.userfiles.names import WNID
from coldshot.userfiles.table import HEADER_WITHIN_ROWS, Row, csv_errors, find_table

MAX_CLASSES = 100_000


class ListedClass(TypedDict):
    name: str
    id: NotRequired[str]
    wnid: NotRequired[str]


def check_label_count(labels: Sized, where: object) -> None:
    if len(labels) > MAX_CLASSES:
        raise ColdshotError(f"{where} has more than {MAX_CLASSES:,} labels, which is the limit on classes.")


def read_class_file(path: Path) -> list[ListedClass]:
    text = unicodedata.normalize("NFC", read_text(path))
    # Counted before they are parsed, which takes a hundred times the memory.
    if any(islice(re.finditer(r"[^\s,;|].*", text), MAX_CLASSES + HEADER_WITHIN_ROWS, None)):
        raise ColdshotError(f"{path} lists more than {MAX_CLASSES:,} classes, which is the limit.")
    with csv_errors(path):
        rows = find_table(path, text, CLASS_TABLE, lambda header: "name" in header and bool({"id", "wnid"} & header))
        if rows is None and find_table(path, text, CLASS_TABLE, lambda header: "id" in header and len(header) > 1):
            raise ColdshotError(f"{path} has the column `id`, so it needs the column `name` too.")
        classes = _list(path, text) if rows is None else [_table_row(row) for row in rows]
    if not classes:
        raise ColdshotError(f"{path} lists no classes.")
    if len(classes) > MAX_CLASSES:
        raise ColdshotError(f"{path} lists {len(classes):,} classes, and the limit is {MAX_CLASSES:,}.")
    ids = Counter(listed["id"] for listed in classes if "id" in listed)
    if repeated := [class_id for class_id, count in ids.items() if count > 1]:
        raise ColdshotError(f"{path} gives the id {some(repeated)} to more than one class.")
    return classes


def _table_row(row: Row) -> ListedClass:
    where, cells, extra = row
    if extra:
        raise ColdshotError(f"{where} has more cells than the header. Put quotation marks round a name with a comma.")
    listed = ListedClass(id=cells["id" if "id" in cells else "wnid"], name=cells["name"])
    if not listed["id"] or not listed["name"]:
        raise ColdshotError(f"{where} needs both an id and a name.")
    if wnid := cells.get("wnid"):
        if not WNID.fullmatch(wnid):
            raise ColdshotError(f"{where} has the wnid {wnid!r}. A wnid looks like n01440764.")
        listed["wnid"] = wnid
    return listed


def _list(path: Path, text: str) -> list[ListedClass]:
    if path.suffix.lower() in (".json", ".yaml", ".yml"):
        raise ColdshotError(f"{path} must hold one name a line, or be a CSV with the columns `id` and `name`.")
    return _synsets(filled_lines(text)) or [ListedClass(name=name) for name in listed_names(path, text)]


def _synsets(lines: list[str]) -> list[ListedClass]:
    """ImageNet's `n01440764 tench, Tinca tinca`, if every line is so. The first synonym is the name."""
    matches = [re.match(rf"\s*({WNID.pattern})[\s,;:]+([^,]+)", line) for line in lines]
    found = [ListedClass(id=match[1], name=tidy(match[2]), wnid=match[1]) for match in matches if match]
    return found if len(found) == len(lines) else []
