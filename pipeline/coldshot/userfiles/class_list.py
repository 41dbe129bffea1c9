"""A class file with one name a line: the names without what people type round them, or why it is no such list."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from coldshot.errors import ColdshotError
from coldshot.files import tidy
from coldshot.userfiles.columns import CLASS_LIST
from coldshot.userfiles.table import DELIMITERS, beside_notes, column_of, one_column, split_rows

ALSO_THINGS = ("id", "label", "class")  # above a list in a text file, these may as well be its first class
AS_TABLE = "a header with the columns `id` and `name`"
YEARS = range(1800, 2100)
# Numbers only count the lines if this share of the names differ without them, as "1 star" and "2 stars" do not.
DISTINCT = 0.9

_REMARK = re.compile(r"#+(\s.*)?|//\s.*|[-=|:\s]{3,}")  # a comment, a Markdown title, or a rule
_TITLE = re.compile(r".+\n\s*\n.+\n.")  # a line that a gap sets apart from lines without one
_ENDING = re.compile(r"\.(txt|csv|tsv|json|ya?ml|names)$", re.IGNORECASE)
_BULLETED = re.compile(r"[-*+\u2022\u2013\u25e6]\s+(.+)")
_QUOTED = re.compile(r"""["'\u201c\u2018](.+)["'\u201d\u2019],?""")
# A name may hold a comma and a space, as "crane, bird" does, or a number such as 1,000.
_NEXT_CELL = re.compile(r"\w.?\t|[;|]|(?<!\d),(?! )|,(?![ \d])")
_NEXT_NAME = re.compile(r"[,;|\u3001\uff0c]|\w\t")  # with the commas of Chinese and Japanese
_ROW_WITH_NUMBER = re.compile(r'"?\d+"?\s*[,;:\t|]\s*[^\d\s].*')
_NUMBER_FIRST = re.compile(r"[(\[#]?(?P<number>\d{1,9})(?:[.)\]]?\s|[)\]=])(?P<name>(?=.*[^\W\d]).+)")
# "2-door coupe" and "Boeing 737" are names, so these count only if the numbers are a run. 001.Albatross is a folder's.
_NUMBER_JOINED = re.compile(r"(?P<number>0|[1-9]\d{0,8})[.-](?P<name>[^\W\d].*)")
_NUMBER_LAST = re.compile(r"(?P<name>.*[^\s:=,(])[\s:=,(]+(?P<number>\d{1,9})\)?")


def filled_lines(text: str) -> list[str]:
    return [line for line in text.splitlines() if line.strip() and not _REMARK.fullmatch(line.strip())]


def listed_names(path: Path, text: str) -> list[str]:
    lines, is_sheet = filled_lines(text), path.suffix.lower() in (".csv", ".tsv")
    if _is_code(lines):
        raise ColdshotError(f"{path} holds code or markup, such as JSON. It must hold one name a line.")
    if (column := beside_notes(path, text, CLASS_LIST)) is not None:
        lines = column
    elif len(lines) > 1 and _is_table(lines, is_sheet):
        raise ColdshotError(f"{path} looks like a table, so it needs {AS_TABLE}. Or give one name a line.")
    elif is_sheet and len(lines) > 1:
        lines = filled_lines("\n".join(one_column(path, text, CLASS_LIST)))
    else:
        lines = _below_heading(path, [line for line in map(_bare, lines) if line], text)
    lines = _without_title(path, lines)
    if len(lines) == 1 and _NEXT_NAME.search(lines[0]):
        raise ColdshotError(
            f"{path} has all its names on one line. Put each on a line of its own. If it is one name, give {AS_TABLE}."
        )
    names = without_marks(lines)
    if _are_numbered(names) or (len(names) > 2 and _are_numbered(names[1:])):  # the first may be a header
        raise ColdshotError(
            f"The lines of {path} are numbered, as in {names[-1]!r}, so it needs {AS_TABLE}, and a comma between "
            "the two. Or remove the numbers."
        )
    return names


def typed_names(option: str) -> list[str] | None:
    """The names in `--classes glass,metal`, or None if the option names a file, a preset or a URL."""
    is_file = os.path.lexists(Path(option).expanduser()) or _ENDING.search(option) or "://" in option
    if is_file or "," not in option:
        return None
    cells = next(iter(split_rows(tidy(option), ",")))
    return listed_names(Path("--classes"), as_list([cell for cell in cells if cell.strip()]))


def as_list(names: Sequence[str]) -> str:
    """The text of a class file. With a heading, the first name cannot pass for one."""
    return "".join(f"{line}\n" for line in [CLASS_LIST[0], *names])


def without_marks(lines: Sequence[str]) -> list[str]:
    """Tidy lines, without the bullets or the quotation marks that all of them have."""
    lines = list(map(tidy, lines))
    for mark in (_BULLETED, _QUOTED):
        if all(found := [mark.fullmatch(line) for line in lines if line]):
            inner = iter(tidy(match[1]) for match in found if match)
            lines = [line and next(inner) for line in lines]
    return list(lines)


def _is_code(lines: Sequence[str]) -> bool:
    first, last = (lines[0].strip(), lines[-1].rstrip(" ;")) if lines else ("", "")
    is_open = any(first.count(left) > first.count(right) and last.endswith(right) for left, right in ("[]", "{}"))
    return is_open or first.lower().startswith(("<!doctype", "<html", "<?xml"))


def _bare(line: str) -> str:
    return line.strip().strip(DELIMITERS + " ")


def _is_table(lines: Sequence[str], is_sheet: bool) -> bool:
    """Taken for names, its rows would give prompts such as "0,cat"."""
    rows = list(map(_bare, lines))
    if all(_ROW_WITH_NUMBER.fullmatch(row) for row in rows[1:]):
        return True
    for delimiter in DELIMITERS:
        if is_sheet:
            table = [list(filter(str.strip, row)) for row in split_rows("\n".join(lines), delimiter)]
        else:
            table = [row.split(delimiter) for row in rows]
        headings = sum(map(_is_heading, table[0]))
        if headings > 1 or (is_sheet and all(len(row) > 1 for row in table[headings:] or table)):
            return True
        if headings and len(table[0]) > 1 and (is_sheet or _NEXT_CELL.search(rows[0])):
            return True
    # A line of several names that ends with a comma goes on in the next.
    is_wrapped = any(line.rstrip().endswith(",") and ", " in row for line, row in zip(lines, rows, strict=True))
    return not is_sheet and (is_wrapped or 2 * sum(bool(_NEXT_CELL.search(row)) for row in rows) > len(rows))


def _is_heading(cell: str) -> bool:
    return bool(column_of(cell.strip("\"' "), dict.fromkeys(CLASS_LIST, "heading")))


def _below_heading(path: Path, names: list[str], text: str) -> list[str]:
    if len(names) > 1 and _is_heading(names[1]) and not _is_heading(names[0]) and _TITLE.match(text.lstrip()):
        raise ColdshotError(f"{path} seems to start with a title and the heading {names[1]!r}. Remove both.")
    if names and names[0].strip("\"'").lower() in ALSO_THINGS:
        raise ColdshotError(
            f"{path} starts with {names[0]!r}, which may be a heading. Remove it, or put the line `name` above it."
        )
    return names[1:] if names and _is_heading(names[0]) else names


def _without_title(path: Path, names: list[str]) -> list[str]:
    names = names[1:] if names and names[0].endswith(":") else names
    if group := next((name for name in names if name.endswith(":") and name[:-1].strip(":")), None):
        raise ColdshotError(f"{path} has the heading {group!r} among its names. Remove it, or start it with `# `.")
    return names


def _are_numbered(names: Sequence[str]) -> bool:
    for pattern in (_NUMBER_FIRST, _NUMBER_JOINED, _NUMBER_LAST):
        found = [match for name in names if (match := pattern.fullmatch(name))]
        numbers = {int(match["number"]) for match in found}
        words = {match["name"].casefold().removesuffix("s") for match in found}
        if 1 < len(names) == len(numbers) and len(words) >= DISTINCT * len(names):
            is_run = min(numbers) <= 1 and max(numbers) - min(numbers) < len(names)
            if is_run or (pattern is _NUMBER_FIRST and not numbers.issubset(YEARS)):
                return True
    return False
