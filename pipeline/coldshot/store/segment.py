"""The pool's unit: an immutable block of vectors, as a Parquet file named for its checksum."""

import json
import re
import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from typing import IO, NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from coldshot.hashing import hash_bytes
from coldshot.store.tables import read_parquet

# The pool's top folder, so that releases with different formats can share one location.
POOL_VERSION = 1
KEY_BYTES = 32
NAME = re.compile(r"[0-9a-f]{16}-(?P<checksum>[0-9a-f]{64})\.parquet")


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

    def take(self, rows: Sequence[int]) -> "Block":
        return Block([self.keys[row] for row in rows], self.vectors[list(rows)], self.cut[list(rows)], self.logits)

    @classmethod
    def join(cls, blocks: Sequence[Self]) -> "Block":
        """One block with each key once."""
        keys = [key for block in blocks for key in block.keys]
        vectors, cut = np.concatenate([b.vectors for b in blocks]), np.concatenate([b.cut for b in blocks])
        return cls(keys, vectors, cut, blocks[0].logits).take(list({key: row for row, key in enumerate(keys)}.values()))


def pack(block: Block) -> tuple[str, bytes]:
    """A segment's name and bytes. No two names are alike, so deleting one never removes another writer's copy."""
    vectors = np.ascontiguousarray(block.vectors, dtype="<f4")
    kind = pa.binary(vectors[0].nbytes)
    table = pa.table(
        {
            "key": pa.array(block.keys, pa.binary(KEY_BYTES)),
            "vector": pa.Array.from_buffers(kind, len(vectors), [None, pa.py_buffer(vectors)]),
            "cut": block.cut,
        },
        metadata={"coldshot": json.dumps({"version": POOL_VERSION, "logits": block.logits._asdict()})},
    )
    sink = pa.BufferOutputStream()
    pq.write_table(table, sink, compression="none", use_dictionary=False, write_statistics=False)
    data: bytes = sink.getvalue().to_pybytes()
    return f"{uuid.uuid4().hex[-16:]}-{hash_bytes(data)}.parquet", data


def is_whole(name: str, data: bytes) -> bool:
    return name.endswith(f"-{hash_bytes(data)}.parquet")


def unpack(data: bytes) -> Block:
    table = read_parquet(pa.BufferReader(data))
    column = table["vector"].combine_chunks()
    width = column.type.byte_width // 4
    vectors = np.frombuffer(column.buffers()[1], "<f4", count=len(column) * width).reshape(-1, width)
    logits = Logits(**json.loads(table.schema.metadata[b"coldshot"])["logits"])
    return Block(table["key"].to_pylist(), vectors, table["cut"].to_numpy(), logits)


def peek_keys(file: IO[bytes]) -> list[bytes]:
    """A segment's keys, unchecked, without reading its vectors."""
    keys: list[bytes] = read_parquet(file, ["key"])["key"].to_pylist()
    return keys
