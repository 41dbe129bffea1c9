"""Segments of the pool's first format, which are read and never written: Parquet files named for their checksum."""

import json
import re
from typing import IO, NamedTuple, Self

import numpy as np
import pyarrow as pa

from coldshot.hashing import hash_bytes
from coldshot.store.block import Block, Logits
from coldshot.store.outputs.tables import read_parquet
from coldshot.store.pool.segment import Tags, tags_of

NAME = re.compile(r"[0-9a-f]{16}-(?P<checksum>[0-9a-f]{64})\.parquet")


class SegmentV1(NamedTuple):
    path: str
    size: int
    checksum: str

    @classmethod
    def named(cls, path: str, size: int) -> Self | None:
        name = NAME.fullmatch(path.rpartition("/")[2])
        return cls(path, size, name["checksum"]) if name else None

    def peek(self, file: IO[bytes]) -> Tags:
        """Unchecked, since the one checksum covers the vectors too."""
        return tags_of(read_parquet(file, ["key"])["key"].to_pylist())

    def unpack(self, data: bytes) -> tuple[Block | None, bool]:
        if hash_bytes(data) != self.checksum:
            return None, False
        table = read_parquet(pa.BufferReader(data))
        column = table["vector"].combine_chunks()
        width = column.type.byte_width // 4
        vectors = np.frombuffer(column.buffers()[1], "<f4", count=len(column) * width).reshape(-1, width)
        logits = Logits(**json.loads(table.schema.metadata[b"coldshot"])["logits"])
        return Block(table["key"].to_pylist(), vectors, table["cut"].to_numpy(), logits), True
