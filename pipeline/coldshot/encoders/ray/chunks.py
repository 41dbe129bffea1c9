"""Cutting work into chunks, by count and by bytes. A Ray job must know their number before it starts."""

import math
from collections.abc import Iterator
from typing import Any

from coldshot.sources.jobs import next_chunk

CHUNK_BYTES = 32 * 2**20  # so that many tasks decode at once, within the bytes that may be in flight
SPARE = 1.1  # an empty chunk costs little, and one too few costs another job


class Chunks:
    """Of at most `count` image jobs, or pairs of a key and a text. `left` is how many may still come."""

    def __init__(self, work: Iterator[Any], count: int) -> None:
        self._work, self.left = work, count
        self._items = self._chunks = 0
        self._first: list[Any] = []

    def expected(self, size: int) -> int:
        """How many more there will be, if the files are like those so far. What is then left needs another job."""
        if not self._chunks:
            self._first = self._cut(size)
        each = max(1, self._items / self._chunks)
        return math.ceil(self.left / each * (SPARE if each < size else 1))

    def of(self, size: int) -> Iterator[list[Any]]:
        while self.left:
            chunk, self._first = self._first or self._cut(size), []
            has_ended = len(chunk) < size and sum(getattr(item, "size", 0) for item in chunk) < CHUNK_BYTES
            self.left = 0 if has_ended else self.left - len(chunk)
            yield chunk

    def _cut(self, size: int) -> list[Any]:
        chunk = next_chunk(self._work, size, CHUNK_BYTES)
        self._items, self._chunks = self._items + len(chunk), self._chunks + 1
        return chunk
