"""Vectors with their keys, as they travel between a model, the pool and a store."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray


class Shelf(NamedTuple):
    """The part of the pool for one model identity, one precision tier, and "images" or "texts"."""

    model: str
    precision: str
    kind: str


class Logits(NamedTuple):
    """A model's logit for a pair is scale * cosine + bias."""

    scale: float
    bias: float


@dataclass(frozen=True)
class Block:
    """Vectors (n, d) with their norms, their keys, and whether each one's text was cut at the token limit."""

    keys: Sequence[bytes]
    vectors: NDArray[np.float32]
    cut: NDArray[np.bool_]
    logits: Logits

    def take(self, rows: Sequence[int]) -> Block:
        return Block([self.keys[row] for row in rows], self.vectors[list(rows)], self.cut[list(rows)], self.logits)

    def claim(self, wanted: set[bytes]) -> Block:
        """The wanted rows, whose keys then leave the set."""
        rows = {key: row for row, key in enumerate(self.keys) if key in wanted}
        wanted.difference_update(rows)
        return self.take(list(rows.values()))

    def span(self, start: int, stop: int) -> NDArray[np.float32]:
        return self.vectors[start:stop]

    @classmethod
    def join(cls, blocks: Sequence[Self]) -> Block:
        """One block with each key once."""
        keys = [key for block in blocks for key in block.keys]
        vectors, cut = np.concatenate([b.vectors for b in blocks]), np.concatenate([b.cut for b in blocks])
        return Block(keys, vectors, cut, blocks[0].logits).claim(set(keys))
