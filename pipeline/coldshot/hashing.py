"""Content hashes, and a memory of them that spares reading unchanged files."""

import hashlib
import json
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Self

from coldshot import settings
from coldshot.files import write_json

# File times can be as coarse as 2 s, so a file this fresh could change again without its times showing it.
SETTLED_SECONDS = 2.0


def hash_bytes(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def hash_json(value: object) -> str:
    return hash_bytes(json.dumps(value, sort_keys=True).encode())


def hash_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class FileMemory:
    """What a function gave for each file under one root, kept while the file's size, mtime and ctime stand."""

    def __init__(self, root: Path, compute: Callable[[Path], str] = hash_file) -> None:
        self._compute = compute
        self._path = settings.cache_dir() / "hashes" / f"{hash_json([str(root.resolve()), compute.__name__])}.json"
        self._before: dict[str, list[str]] = {}
        self._now: dict[str, list[str]] = {}

    def __enter__(self) -> Self:
        with suppress(OSError, ValueError):
            self._before = json.loads(self._path.read_bytes())
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        known = self._before | self._now if failure else self._now
        if known != self._before:
            with suppress(OSError):  # a read-only home costs time, and nothing else
                write_json(self._path, known)

    def __call__(self, path: Path) -> str:
        stat = path.stat()
        stamp = f"{stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns} {stat.st_ino}"
        settled = time.time() - stat.st_ctime > SETTLED_SECONDS
        known_stamp, value = self._before.get(str(path), ("", ""))
        if known_stamp != stamp:
            value = self._compute(path)
        if settled:
            self._now[str(path)] = [stamp, value]
        return value
