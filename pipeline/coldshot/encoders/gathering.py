"""Collecting vectors by key, as they arrive from the pool or the model."""

import weakref
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

import numpy as np
from numpy.typing import NDArray

from coldshot.store.block import Block, Logits

ROWS_AT_ONCE = 8192


class Gathering:
    """Rows for distinct keys, in their order. With a scratch folder they wait on disk, not in memory.

    They go through plain reads and writes: each page of a map that is touched counts as the process's memory.
    """

    def __init__(self, keys: Iterable[bytes], scratch: Path | None = None) -> None:
        self._keys = list(dict.fromkeys(keys))
        self._file: IO[bytes] = BytesIO()
        if scratch:
            self._file = TemporaryFile(dir=scratch)  # noqa: SIM115
            weakref.finalize(self, _discard, self._file)
        self._width = 0
        self._cut = np.zeros(len(self._keys), bool)
        self._logits = Logits(0.0, 0.0)
        self.missing = {key: row for row, key in enumerate(self._keys)}

    def add(self, block: Block) -> None:
        self._width, self._logits = block.vectors.shape[1], block.logits
        rows = [self.missing.pop(key) for key in block.keys]
        self._cut[rows] = block.cut
        for row, vector in zip(rows, block.vectors, strict=True):
            self._write(row, vector)

    def rekey(self, old: Iterable[bytes], new: Iterable[bytes]) -> None:
        """Await some missing rows under other keys."""
        for before, key in zip(old, new, strict=True):
            row = self.missing.pop(before)
            self.missing[key], self._keys[row] = row, key

    def finish(self) -> Block:
        """The rows that arrived."""
        arrived = np.ones(len(self._keys), bool)
        arrived[list(self.missing.values())] = False
        rows, place = np.flatnonzero(arrived), 0
        if not len(rows):
            return Block([], np.empty((0, 0), np.float32), self._cut[:0], self._logits)
        for start in range(0, rows[-1] + 1 if self.missing else 0, ROWS_AT_ONCE):  # close the gaps
            part = self.read(start, stop := min(start + ROWS_AT_ONCE, rows[-1] + 1))[arrived[start:stop]]
            self._write(place, part)
            place += len(part)
        keys, shape = [self._keys[row] for row in rows], (len(rows), self._width)
        if isinstance(self._file, BytesIO):
            return Block(keys, np.ndarray(shape, np.float32, self._file.getbuffer()), self._cut[rows], self._logits)
        self._file.flush()
        return _OnDisk(keys, np.memmap(self._file, np.float32, "r", shape=shape), self._cut[rows], self._logits, self)

    def read(self, start: int, stop: int) -> NDArray[np.float32]:
        self._file.seek(4 * self._width * start)
        return np.frombuffer(self._file.read(4 * self._width * (stop - start)), np.float32).reshape(-1, self._width)

    def _write(self, row: int, vectors: NDArray[np.float32]) -> None:
        self._file.seek(4 * self._width * row)
        self._file.write(vectors.astype(np.float32, copy=False).tobytes())


@dataclass(frozen=True)
class _OnDisk(Block):
    gathering: Gathering

    def span(self, start: int, stop: int) -> NDArray[np.float32]:
        return self.gathering.read(start, min(stop, len(self.keys)))


def _discard(file: IO[bytes]) -> None:
    with suppress(OSError):  # its last rows may not fit on the disk
        file.close()
