"""The folder or bucket that holds a pool. Paths are relative to it, and no message shows a secret from its URL."""

import os
import uuid
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import Any

from fsspec.core import url_to_fs
from fsspec.implementations.local import LocalFileSystem

from coldshot.config.urls import without_secrets
from coldshot.errors import ColdshotError

Spans = Sequence[tuple[int, int]]

DRAFT = ".draft"
# An upload to these appears whole by itself. They have no folders, and fsspec's `makedirs` would create a bucket.
OBJECT_STORES = {"s3", "gs", "abfs"}
READING_THREADS = 8


class PoolFiles:
    def __init__(self, location: str) -> None:
        self._location, self.name = location, without_secrets(location, location)
        with self._failing("opened"):
            self._fs, root = url_to_fs(location, use_listings_cache=False)
        self._root = root.rstrip("/")
        self._local = isinstance(self._fs, LocalFileSystem)
        protocols = [self._fs.protocol] if isinstance(self._fs.protocol, str) else self._fs.protocol
        self._whole_uploads = not OBJECT_STORES.isdisjoint(protocols)
        # So many unwanted bytes cost less than another request.
        self.gap = 2**12 if self._local else 2**20

    def listing(self, folder: str) -> dict[str, int]:
        """The size of each file in a folder."""
        with self._failing("read"), suppress(FileNotFoundError):
            return self._sizes(self._fs.ls(self._path(folder), detail=True))
        return {}

    def everything(self) -> dict[str, int]:
        """The size of each file in the pool."""
        self.listing("")  # `find` would take a pool that it cannot read for an empty one
        with self._failing("read"), suppress(FileNotFoundError):
            return self._sizes(self._fs.find(self._root, detail=True).values())
        return {}

    def fetch(self, paths: Sequence[str]) -> dict[str, bytes]:
        """Whole files, side by side. One that has gone is left out."""
        return self._side_by_side([(path, None, None) for path in paths])

    def fetch_spans(self, spans: Mapping[str, Spans]) -> dict[str, bytes]:
        """Ranges of bytes, joined for each file. One that has gone is left out."""
        if not self._local:
            return self._side_by_side([(path, *span) for path in spans for span in spans[path]])

        def read(path: str) -> bytes | None:  # fsspec would open the file again for each range
            with suppress(FileNotFoundError), open(self._path(path), "rb") as file:  # noqa: PTH123
                return b"".join([(file.seek(start), file.read(stop - start))[1] for start, stop in spans[path]])
            return None

        with self._failing("read"), ThreadPoolExecutor(READING_THREADS) as threads:
            return {path: data for path, data in zip(spans, threads.map(read, spans), strict=True) if data is not None}

    def put(self, path: str, data: bytes) -> None:
        """The file appears whole, or not at all."""
        with self._failing("written"):
            if self._whole_uploads:
                self._fs.pipe_file(self._path(path), data)
                return
            draft = f"{path}.{uuid.uuid4().hex}{DRAFT}"
            try:
                self._fs.makedirs(self._path(path.rpartition("/")[0]), exist_ok=True)
                with self._fs.open(self._path(draft), "wb") as file:
                    file.write(data)
                    if self._local:  # on the disk before a merge deletes its sources
                        file.flush()
                        os.fsync(file.fileno())
                self._fs.mv(self._path(draft), self._path(path))
            except BaseException:
                with suppress(ColdshotError):
                    self.remove(draft)
                raise

    def remove(self, path: str) -> None:
        with self._failing("written"), suppress(FileNotFoundError):
            self._fs.rm_file(self._path(path))

    def modified(self, path: str) -> float | None:
        with self._failing("read"), suppress(FileNotFoundError):
            return float(self._fs.modified(self._path(path)).timestamp())
        return None

    def _side_by_side(self, requests: Sequence[tuple[str, int | None, int | None]]) -> dict[str, bytes]:
        if not requests:
            return {}
        paths, starts, stops = map(list, zip(*requests, strict=True))
        parts: dict[str, list[bytes]] = {path: [] for path in paths}
        with self._failing("read"):
            answers = self._fs.cat_ranges([*map(self._path, paths)], starts, stops, on_error="return")
            for path, answer in zip(paths, answers, strict=True):
                if isinstance(answer, FileNotFoundError):
                    parts.pop(path, None)
                elif isinstance(answer, Exception):
                    raise answer
                elif path in parts:
                    parts[path].append(answer)
        return {path: b"".join(found) for path, found in parts.items()}

    def _sizes(self, found: Iterable[dict[str, Any]]) -> dict[str, int]:
        return dict(sorted((one["name"].removeprefix(self._path("")), one["size"]) for one in found if one))

    def _path(self, inside: str) -> str:
        return f"{self._root}/{inside}"

    @contextmanager
    def _failing(self, done: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # each store's client raises its own kinds
            cause = without_secrets(str(error) or repr(error), self._location).rstrip(".")
            raise ColdshotError(
                f"The pool {self.name} cannot be {done}: {cause}. Mend that, or set COLDSHOT_POOL."
            ) from None
