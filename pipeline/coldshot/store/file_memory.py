"""A memory of files' hashes, which spares reading those that have not changed."""

import json
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Self

from coldshot.config import settings
from coldshot.files import write_json
from coldshot.hashing import hash_file, hash_json

# File times can be as coarse as 2 s, so a file this fresh could change again without its times showing it.
SETTLED_SECONDS = 2.0


class FileMemory:
    """What a function gave for each file under one root, kept while the file's size, mtime and ctime stand."""

    def __init__(self, root: Path, compute: Callable[[Path], str] = hash_file, kind: str = "") -> None:
        self._compute = compute
        place = root.resolve() if isinstance(root, Path) else root  # a URL stays as it is
        self._path = settings.cache_dir() / "hashes" / f"{hash_json([str(place), kind or compute.__name__])}.json"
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
        # On Windows, ctime is when the file was made.
        settled = all(abs(time.time() - changed) > SETTLED_SECONDS for changed in (stat.st_ctime, stat.st_mtime))
        return self._recall(str(path), stamp, lambda: self._compute(path), lambda _: settled)

    def recall(self, key: str, stamp: str | None, compute: Callable[[], str]) -> str:
        """Likewise under a stamp of the caller's, such as an ETag. Without a stamp or a value, nothing is kept."""
        return self._recall(key, stamp, compute, bool) if stamp else compute()

    def _recall(self, key: str, stamp: str, compute: Callable[[], str], keep: Callable[[str], bool]) -> str:
        known_stamp, value = self._before.get(key, ("", ""))
        if known_stamp != stamp:
            value = compute()
        if keep(value):
            self._now[key] = [stamp, value]
        return value
