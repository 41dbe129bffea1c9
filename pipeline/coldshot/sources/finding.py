"""The files in a folder, or those that a pattern names, on a disk or at a URL."""

import os
import re
import unicodedata
from collections.abc import Iterator
from itertools import product
from math import prod
from pathlib import Path

from coldshot.errors import ColdshotError, some
from coldshot.sources import remote
from coldshot.sources.source import File
from coldshot.sources.urls import is_remote

CLUTTER = frozenset({"__macosx", "__pycache__", "thumbs.db", "desktop.ini", "@eadir", "$recycle.bin"})
MAX_NAMED = 100_000
_WILD = re.compile(r"[*?]|\[.+\]")
_BRACES = re.compile(r"\{(\d+\.\.\d+|[^{},]*(?:,[^{},]*)+)\}")


def is_kept(name: str) -> bool:
    return not name.startswith(".") and name.lower() not in CLUTTER


def portable(name: str) -> str:
    """macOS decomposes accents, and Linux allows names that are not text. Both must fit one manifest."""
    return unicodedata.normalize("NFC", os.fsencode(name).decode(errors="backslashreplace"))


def walk(root: Path, depth: int | None = None) -> list[File]:
    """Every file but the clutter, `depth` levels down at most, in an order that is the same on every machine."""
    found = remote.list_files(root, depth, is_kept) if is_remote(root) else _walk(root, "", depth, frozenset())
    return _sorted(file._replace(path=portable(file.path)) for file in found)


def _sorted(files: Iterator[File]) -> list[File]:
    return sorted(files, key=lambda file: (file.path.split("/"), str(file.location)))


def _walk(folder: Path, prefix: str, depth: int | None, above: frozenset[Path]) -> Iterator[File]:
    """Through links, but never into a folder that is already being walked."""
    if (real := folder.resolve()) in above:
        return
    with os.scandir(folder) as listing:
        items = [item for item in listing if is_kept(item.name)]
    for item in items:
        path = folder / item.name
        if not (path.is_dir() if item.is_symlink() else item.is_dir()):
            yield File(prefix + item.name, path)
        elif depth != 1:
            yield from _walk(path, f"{prefix}{item.name}/", depth and depth - 1, above | {real})


def split_pattern(location: Path) -> tuple[Path, str]:
    """The folder before a glob or a brace range, and the pattern. A path that exists is no pattern."""
    root, parts = location, list[str]()
    while _is_pattern("/".join(root.parts[bool(root.anchor) :])) and (is_remote(root) or not os.path.lexists(root)):
        root, parts = root.parent, [root.name, *parts]
    return root, "/".join(parts)


def _is_pattern(text: str) -> bool:
    return bool(_WILD.search(text) or _BRACES.search(text))


def is_found(file: File) -> bool:
    """Whether a stamped file is there."""
    return not file.problem and (is_remote(file.location) or os.path.isfile(file.location))  # noqa: PTH113 never raises


def is_there(location: Path) -> bool:
    """Whether a path on a disk exists, or matches a file."""
    root, pattern = split_pattern(location)
    return root.exists() and (not pattern or bool(matching(root, pattern)))


def matching(root: Path, pattern: str) -> list[File]:
    """The files of a pattern. Of those that a range names, all must be there, or none."""
    patterns = _expanded(pattern)
    if not _WILD.search(pattern):
        named = remote.stamped([File(portable(path), remote.child(root, path)) for path in patterns])
        missing = [file.path for file in named if not is_found(file)]
        if 0 < len(missing) < len(named):
            raise ColdshotError(f"{root} lacks {some(missing)}, of the {len(named)} files in {pattern}.")
        return [] if missing else _sorted(iter(named))
    from fsspec.utils import glob_translate

    wanted = re.compile("|".join(glob_translate(portable(one)) for one in patterns))
    depth = None if "**" in pattern else pattern.count("/") + 1
    return [file for file in walk(root, depth) if wanted.match(file.path)]


def _expanded(pattern: str) -> list[str]:
    """`a-{08..10}` and `{train,test}`, as a shell expands them."""
    pieces = [_choices(piece) if place % 2 else [piece] for place, piece in enumerate(_BRACES.split(pattern))]
    if prod(map(len, pieces)) > MAX_NAMED:
        raise ColdshotError(f"{pattern} names more than {MAX_NAMED:,} files, which is the limit.")
    return list(dict.fromkeys(map("".join, product(*pieces))))


def _choices(braced: str) -> list[str]:
    if "," in braced:
        return braced.split(",")
    first, last = sorted(braced.split(".."), key=int)
    return [str(number).zfill(len(first)) for number in range(int(first), int(last) + 1)[: MAX_NAMED + 1]]
