"""Images on their way to be decoded. A file on a disk travels as its path, and is read where it is decoded."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import starmap
from pathlib import Path
from typing import Any, NamedTuple

from coldshot.hashing import hash_bytes
from coldshot.threads import side_by_side


class Job(NamedTuple):
    """`about` is whatever else the work on this image needs."""

    sha256: str
    data: bytes | Path
    about: Any = None

    @property
    def size(self) -> int:
        """Of what it holds in memory."""
        return 0 if isinstance(self.data, Path) else len(self.data)


type Work[R] = Callable[[str, bytes, Any], R]  # takes the fields of a job whose bytes are at hand


class LocalFiles(Iterator[tuple[str, bytes]]):
    """What a source's `read` gives for files on a disk. A caller may take the `paths` instead, by their hashes."""

    def __init__(self, paths: Mapping[str, Path]) -> None:
        self.paths = paths
        self._read = at_hand(starmap(Job, paths.items()))

    def __next__(self) -> tuple[str, bytes]:
        return next(self._read)[:2]


def jobs_of(files: Iterable[tuple[str, bytes]], about: Callable[[str], Any]) -> Iterator[Job]:
    pairs = files.paths.items() if isinstance(files, LocalFiles) else files
    return (Job(sha256, data, about(sha256)) for sha256, data in pairs)


def at_hand(jobs: Iterable[Job], forgiven: type[Exception] | tuple[()] = ()) -> Iterator[tuple[str, bytes, Any]]:
    """Each job's fields, with its file read. One whose file has changed, or fails with `forgiven`, is left out."""
    largest = 0

    def read(job: Job) -> tuple[str, bytes, Any] | None:
        nonlocal largest
        if not isinstance(job.data, Path):
            return job.sha256, job.data, job.about
        try:
            data = job.data.read_bytes()
        except forgiven:
            return None
        largest = max(largest, len(data))
        # Hashed again, or a file that changed a moment ago would enter the pool under its old key.
        return (job.sha256, data, job.about) if hash_bytes(data) == job.sha256 else None

    return filter(None, side_by_side(read, jobs, lambda job: job.size or largest))


def next_chunk[T](items: Iterator[T], most: int, most_bytes: int) -> list[T]:
    """It ends at so many items, or with the job that brings it to so many bytes."""
    chunk, held = list[T](), 0
    while len(chunk) < most and held < most_bytes and (item := next(items, None)) is not None:
        chunk.append(item)
        held += getattr(item, "size", 0)
    return chunk
