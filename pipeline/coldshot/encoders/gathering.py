"""Collecting vectors by key, as they arrive from the pool or the model."""

from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryFile

import numpy as np
from numpy.typing import NDArray

from coldshot.store.segment import Block, Logits


class Gathering:
    """Rows for distinct keys, in their order. With a scratch folder they wait on disk, not in memory."""

    def __init__(self, keys: Iterable[bytes], scratch: Path | None = None) -> None:
        self._keys = list(dict.fromkeys(keys))
        self._scratch = scratch
        self._vectors: NDArray[np.float32] = np.empty((0, 0), np.float32)
        self._cut = np.zeros(len(self._keys), bool)
        self._logits = Logits(0.0, 0.0)
        self.missing = {key: row for row, key in enumerate(self._keys)}

    def add(self, block: Block) -> None:
        if not self._vectors.size:
            self._vectors, self._logits = self._allocate((len(self._keys), block.vectors.shape[1])), block.logits
        rows = [self.missing.pop(key) for key in block.keys]
        self._vectors[rows], self._cut[rows] = block.vectors, block.cut

    def finish(self) -> Block:
        """The rows that arrived."""
        rows = [row for row, key in enumerate(self._keys) if key not in self.missing]
        if self.missing and rows:
            for place, row in enumerate(rows):  # in place: a copy would need the memory that scratch spares
                self._vectors[place] = self._vectors[row]
        return Block([self._keys[row] for row in rows], self._vectors[: len(rows)], self._cut[rows], self._logits)

    def _allocate(self, shape: tuple[int, int]) -> NDArray[np.float32]:
        if self._scratch is None:
            return np.empty(shape, np.float32)
        with TemporaryFile(dir=self._scratch) as file:
            for _ in range(shape[0]):  # written out, since a sparse map on a full disk dies with a bus error
                file.write(bytes(4 * shape[1]))
            file.flush()
            return np.memmap(file, np.float32, "r+", shape=shape)
