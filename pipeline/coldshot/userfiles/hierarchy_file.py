"""Reading a user's hierarchy file: a WordNet sense, or a parent and children, for any of the classes."""

import re
from pathlib import Path
from typing import Any, TypedDict

from coldshot.errors import ColdshotError, some
from coldshot.files import read_document, read_text, tidy
from coldshot.userfiles.names import WNID
from coldshot.userfiles.table import Row, column_of, csv_errors, find_table

NO_SENSE = "none"
COLUMNS = {"class": "class", "parent": "parent", "children": "children", "child": "children", "wnid": "wnid"}


class Placement(TypedDict):
    """What the user says of one class. An empty value says nothing."""

    wnid: str
    parent: str
    children: list[str]


def read_hierarchy_file(path: Path) -> dict[str, Placement]:
    """Placements by class id or name. Several rows for one class add up, so a row may hold a single child."""
    rows = _from_mapping(path) if path.suffix.lower() in (".yaml", ".yml", ".json") else _from_table(path)
    placements: dict[str, Placement] = {}
    for row in rows:
        if not row.cells["class"]:
            raise ColdshotError(f"{row.where} names no class.")
        before = placements.get(row.cells["class"], Placement(wnid="", parent="", children=[]))
        placements[row.cells["class"]] = _extended(before, row)
    return placements


def _extended(before: Placement, row: Row) -> Placement:
    if row.extra and list(row.cells)[-1] != "children":
        raise ColdshotError(f"{row.where} has more cells than the header. Put quotation marks round the children.")
    wnid, parent = row.cells.get("wnid", "").lower(), row.cells.get("parent", "")
    if wnid and wnid != NO_SENSE and not WNID.fullmatch(wnid):
        raise ColdshotError(f"{row.where} has the wnid {wnid!r}. Give one such as n01440764, or {NO_SENSE}.")
    for column, old, new in (("wnid", before["wnid"], wnid), ("parent", before["parent"], parent)):
        if old and new and old != new:
            raise ColdshotError(f"{row.where} gives {row.cells['class']!r} a second {column}: {some([old, new])}.")
    children = [
        tidy(child) for cell in (row.cells.get("children", ""), *row.extra) for child in re.split("[,;|]", cell)
    ]
    return Placement(
        wnid=wnid or before["wnid"],
        parent=parent or before["parent"],
        children=list(dict.fromkeys(filter(None, before["children"] + children))),
    )


def _from_table(path: Path) -> list[Row]:
    text = read_text(path)
    with csv_errors(path):
        rows = find_table(path, text, COLUMNS, lambda header: "class" in header and bool(header - {"class", ""}))
    if rows is None:
        raise ColdshotError(f"{path} needs a header with the column `class`, and any of `parent`, `children`, `wnid`.")
    return rows


def _from_mapping(path: Path) -> list[Row]:
    content = read_document(path)
    if not isinstance(content, dict):
        raise ColdshotError(f"{path} must map each class to its `parent`, `children` or `wnid`.")
    return [_entry(f"The entry {name!r} of {path}", str(name), fields) for name, fields in content.items()]


def _entry(where: str, name: str, fields: Any) -> Row:
    cells = {"class": tidy(name)}
    if not isinstance(fields, dict):
        raise ColdshotError(f"{where} must have the keys `parent`, `children` or `wnid`.")
    for key, value in fields.items():
        if (column := column_of(str(key), COLUMNS)) in ("", "class"):
            raise ColdshotError(f"{where} has the unknown key {key!r}. Use `parent`, `children` or `wnid`.")
        words = value if column == "children" and isinstance(value, list) else [value or ""]
        if not all(isinstance(word, str) for word in words):
            raise ColdshotError(f"{where} needs text for `{column}`.")
        cells[column] = tidy(";".join(words))
    return Row(where, cells, [])
