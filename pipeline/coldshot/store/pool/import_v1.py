"""Moving vectors out of the pool's first format: Parquet files named for their checksum. Each is moved once."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

import numpy as np
import pyarrow as pa

from coldshot.console import say
from coldshot.errors import ColdshotError
from coldshot.hashing import hash_bytes
from coldshot.store.block import Block, Logits, Shelf
from coldshot.store.outputs.tables import read_parquet
from coldshot.store.pool.pool import Pool

SEGMENT = re.compile(r"v1/([^/]+)/([^/]+)/([^/]+)/[0-9a-f]{16}-(?P<checksum>[0-9a-f]{64})\.parquet")


def import_v1(pool: Pool, paths: Iterable[str]) -> Iterator[Block]:
    """Move the old segments among these files, and yield the vectors of each. A read-only pool yields them too."""
    if old := [match for path in paths if (match := SEGMENT.fullmatch(path))]:
        say(f"Moving {len(old):,} files of the pool {pool.files.name} to its present format.")
    for match in old:
        if (data := pool.files.fetch([match[0]]).get(match[0])) is None:  # someone else has moved it
            continue
        if not (block := _unpack(data) if hash_bytes(data) == match["checksum"] else None):
            pool.damaged.append(match[0])
            say(f"The segment {match[0]} in the pool is damaged. Its vectors will be encoded again.")
        with suppress(ColdshotError):
            if block:
                pool.publish(Shelf(*match.groups()[:3]), block)
            pool.files.remove(match[0])
        if block:
            yield block


def old_segments(pool: Pool, shelf: Shelf) -> Iterable[str]:
    return pool.files.listing("/".join(["v1", *shelf]))


def _unpack(data: bytes) -> Block:
    table = read_parquet(pa.BufferReader(data))
    column = table["vector"].combine_chunks()
    width = column.type.byte_width // 4
    vectors = np.frombuffer(column.buffers()[1], "<f4", count=len(column) * width).reshape(-1, width)
    logits = Logits(**json.loads(table.schema.metadata[b"coldshot"])["logits"])
    return Block(table["key"].to_pylist(), vectors, table["cut"].to_numpy(), logits)
