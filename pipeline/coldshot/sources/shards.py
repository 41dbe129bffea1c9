"""Images packed many to a file: what Parquet files and archives share."""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from coldshot.console import progress
from coldshot.hashing import hash_bytes, hash_file, hash_json
from coldshot.sources import remote
from coldshot.sources.source import AbsentError, Choices, Entry, File, Layout
from coldshot.sources.splits import UNLABELLED, split_kind
from coldshot.sources.urls import is_remote
from coldshot.store.file_memory import FileMemory
from coldshot.userfiles.columns import LABEL

AT_ONCE = 4
QUICK_BYTES = 2**30  # the layout takes a pass over the shards, which is soon made below this size


class Shards(ABC):
    """`alone` is for one file that the user named, whose name then says nothing of splits."""

    def __init__(self, files: Sequence[File], alone: bool, choices: Choices) -> None:
        self._files, self._alone, self._choices = remote.stamped(files), alone, choices
        if refused := next((file for file in self._files if file.problem), None):
            raise AbsentError(f"{refused.location} cannot be read ({refused.problem}).")

    @abstractmethod
    def _scan(self, file: File) -> tuple[list[Entry], Any]:
        """A shard's images, and anything else that its format tells, as JSON."""

    @abstractmethod
    def _images(self, file: File) -> Iterator[bytes]:
        """The bytes of a shard's images, in one pass."""

    @abstractmethod
    def _arrange(self) -> Layout: ...

    def layout(self) -> Layout:
        return self._layout

    def entries(self) -> list[Entry]:
        return self._layout.entries

    def label_names(self) -> dict[str, str]:
        return self._layout.names

    def is_quick(self) -> bool:
        sizes = (file.size if is_remote(file.location) else file.location.stat().st_size for file in self._files)
        return sum(size or QUICK_BYTES for size in sizes) < QUICK_BYTES

    @cached_property
    def _layout(self) -> Layout:
        return self._arrange()

    def fingerprint(self) -> str:
        marks = list(remote.concurrently(self._mark, self._files, AT_ONCE))
        return marks[0] if self._alone else hash_json([[file.path for file in self._files], marks])

    def read(self, wanted: Collection[str]) -> Iterator[tuple[str, bytes]]:
        left = set(wanted)
        for file, entries, _ in self._scans:
            here = {entry.sha256 for entry in entries} & left
            for data in self._images(file) if here else ():
                if (sha256 := hash_bytes(data)) in here:
                    here.remove(sha256)
                    left.remove(sha256)
                    yield sha256, data
                if not here:
                    break

    def _split(self, file: File) -> str:
        return "" if self._alone else split_in_path(file.path)

    def _mark(self, file: File) -> str:
        if is_remote(file.location):
            return hash_json(file.stamp or self._scan(file))
        with FileMemory(file.location) as digest:
            return digest(file.location)

    @cached_property
    def _scans(self) -> list[tuple[File, list[Entry], Any]]:
        """Each shard is scanned once, until it changes, or the code that scans it does."""
        modules = sorted(Path(__file__).parent.rglob("*.py"))
        code = hash_json([list(map(hash_file, modules)), LABEL, self._choices.label_column, self._choices.metadata])

        def scan(file: File) -> tuple[File, list[Entry], Any]:
            stamp = file.stamp if is_remote(file.location) else self._mark(file)
            with FileMemory(file.location, kind="scan") as memory:
                text = memory.recall("", stamp and f"{code} {stamp}", lambda: json.dumps(self._scan(file)))
            rows, more = json.loads(text)
            advance(1)
            return file, [Entry(*row) for row in rows], more

        with progress("Reading shards", len(self._files)) as advance:
            return list(remote.concurrently(scan, self._files, AT_ONCE))


def split_in_path(path: str) -> str:
    """The split that a shard's name gives, else its folders: `train-00000-of-00002.parquet`, `test/0.tar`."""
    *folders, name = path.split("/")
    # Hugging Face's splits may have any name, and `noisy_test` is not `test`.
    stated = match[1] if (match := re.search(r"([\w.]+)-\d+-of-\d+", name)) else ""
    for text in [stated if split_kind(stated) else "" if stated else name, *reversed(folders)]:
        if words := [word for word in re.findall("[a-z]+", text.lower()) if split_kind(word) or word in UNLABELLED]:
            return str(words[-1])
    return stated
