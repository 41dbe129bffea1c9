"""The pool: vectors and replies by content key, outside every DVC output, shared without locks.

Segments appear whole and never change. One is deleted only after a merged segment with its rows has appeared,
so a reader that finds a segment gone lists the folder again.
"""

import os
import time
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import NamedTuple

from fsspec.core import url_to_fs
from fsspec.implementations.local import LocalFileSystem

from coldshot import settings
from coldshot.console import say
from coldshot.errors import ColdshotError
from coldshot.store import segment
from coldshot.store.segment import Block

PUBLISH_EVERY_SECONDS = 5.0
FULL_SEGMENT_BYTES = 16 * 2**20
MERGE_AT_SEGMENTS = 16


class Shelf(NamedTuple):
    """The part of the pool for one model identity, one precision tier, and "images" or "texts"."""

    model: str
    precision: str
    kind: str

    @property
    def folder(self) -> str:
        return "/".join([f"v{segment.POOL_VERSION}", *self])


class Pool:
    def __init__(self, location: str | None = None) -> None:
        self.location = location or settings.pool_location()
        try:
            self._fs, self._root = url_to_fs(self.location)
        except (ImportError, ValueError) as error:
            raise ColdshotError(f"The pool {self.location} cannot be opened: {error}") from None

    def read(self, shelf: Shelf, keys: Iterable[bytes]) -> Iterator[Block]:
        """The wanted rows that the pool has, each once, from segments that pass their checksum."""
        wanted, seen, again = set(keys), set[str](), True
        while wanted and again:
            again = False
            for path in sorted(self._segments(shelf).keys() - seen):
                seen.add(path)
                try:
                    block = self._load(path) if wanted and self._may_hold(path, wanted) else None
                except FileNotFoundError:
                    again, block = True, None
                if block and (rows := [row for row, key in enumerate(block.keys) if key in wanted]):
                    wanted.difference_update(block.keys)
                    yield block.take(rows)
            # A listing that races with a merge can miss both the old segments and the new one.
            again = bool(wanted) and (again or bool(self._segments(shelf).keys() - seen))

    @contextmanager
    def writer(self, shelf: Shelf) -> Iterator[Callable[[Block], None]]:
        """Yield a function that adds blocks. They are published every few seconds, and on any exit."""
        pending: list[Block] = []
        published = time.monotonic()

        def publish() -> None:
            nonlocal published
            if pending:
                block = Block.join(pending)
                pending.clear()
                self._publish(shelf, block)
                self._merge_small(shelf)
            published = time.monotonic()

        def add(block: Block) -> None:
            pending.append(block)
            full = sum(held.vectors.nbytes for held in pending) >= FULL_SEGMENT_BYTES
            if full or time.monotonic() - published >= PUBLISH_EVERY_SECONDS:
                publish()

        try:
            yield add
        finally:
            publish()

    def listing(self, folder: str) -> dict[str, int]:
        """The path and size of each file in one of the pool's folders."""
        self._fs.invalidate_cache(self._path(folder))
        try:
            return {item["name"]: item["size"] for item in self._fs.ls(self._path(folder), detail=True)}
        except FileNotFoundError:
            return {}

    def fetch(self, paths: Sequence[str]) -> dict[str, bytes]:
        """Many small files at once, which a remote serves side by side."""
        starts = [None] * len(paths)
        return dict(zip(paths, self._fs.cat_ranges([*paths], starts, starts, on_error="raise"), strict=True))

    def put(self, folder: str, name: str, data: bytes) -> None:
        """The file appears whole, or not at all."""
        draft = self._path(f"{folder}/{name}.{uuid.uuid4().hex}.draft")
        try:
            self._fs.makedirs(self._path(folder), exist_ok=True)
            with self._fs.open(draft, "wb") as file:
                file.write(data)
                if isinstance(self._fs, LocalFileSystem):  # on the disk before a merge deletes its sources
                    file.flush()
                    os.fsync(file.fileno())
            self._fs.mv(draft, self._path(f"{folder}/{name}"))
        except OSError as error:
            with suppress(OSError):
                self._fs.rm_file(draft)
            raise ColdshotError(
                f"The pool {self.location} cannot be written: {error}. Mend that, or set COLDSHOT_POOL."
            ) from None

    def _path(self, inside: str) -> str:
        return f"{self._root.rstrip('/')}/{inside}"

    def _segments(self, shelf: Shelf) -> dict[str, int]:
        listing = self.listing(shelf.folder)
        return {path: size for path, size in listing.items() if segment.NAME.fullmatch(path.split("/")[-1])}

    def _may_hold(self, path: str, wanted: set[bytes]) -> bool:
        try:
            with self._fs.open(path, "rb") as file:
                return not wanted.isdisjoint(segment.peek_keys(file))
        except Exception:  # damaged, gone or out of reach: loading it tells which
            return True

    def _load(self, path: str) -> Block | None:
        data = self._fs.cat_file(path)
        if segment.is_whole(path, data):
            return segment.unpack(data)
        say(f"The pool's segment {path} fails its checksum. It is set aside, and its vectors will be encoded again.")
        with suppress(OSError):
            self._fs.mv(path, f"{path}.damaged")
        return None

    def _publish(self, shelf: Shelf, block: Block) -> None:
        self.put(shelf.folder, *segment.pack(block))

    def _merge_small(self, shelf: Shelf) -> None:
        """Keep the files few: a slow machine publishes a small segment every few seconds."""
        small = sorted((size, path) for path, size in self._segments(shelf).items() if size < FULL_SEGMENT_BYTES)
        if len(small) < MERGE_AT_SEGMENTS:
            return
        merged: dict[str, Block] = {}
        for _, path in small:
            with suppress(OSError):  # another writer may be merging it too
                if block := self._load(path):
                    merged[path] = block
            if sum(block.vectors.nbytes for block in merged.values()) >= FULL_SEGMENT_BYTES:
                break
        if len(merged) > 1:
            self._publish(shelf, Block.join(list(merged.values())))
            for path in merged:
                with suppress(OSError):
                    self._fs.rm_file(path)
