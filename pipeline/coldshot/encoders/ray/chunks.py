"""Cutting work into chunks, by count and by bytes. A Ray job must know their number before any file is read."""

import math
from collections.abc import Iterator
from itertools import islice
from typing import Any

CHUNK_BYTES = 2**30


class Chunks:
    """Of at most `count` image jobs, or pairs of a key and a text. `left` is how many may still come."""

    def __init__(self, work: Iterator[Any], count: int) -> None:
        self._work, self.left = work, count
        self._items = self._chunks = 0

    def expected(self, size: int) -> int:
        """How many more there will be, if the files are like those so far. What is then left needs another job."""
        return math.ceil(self.left / (self._items / self._chunks if self._items else size))

    def of(self, size: int) -> Iterator[list[Any]]:
        while self.left:
            chunk, held = [], 0
            for item in islice(self._work, size):
                chunk.append(item)
                if (held := held + len(getattr(item, "data", b""))) >= CHUNK_BYTES:
                    break
            has_ended = len(chunk) < size and held < CHUNK_BYTES
            self.left = 0 if has_ended else self.left - len(chunk)
            self._items, self._chunks = self._items + len(chunk), self._chunks + 1
            yield chunk
