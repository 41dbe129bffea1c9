"""The pool's unit: an immutable file of vectors. docs/formats.md gives the layout.

Its head holds the start of each key, and each row has its own checksum, so a lookup reads only what it wants.
"""

import re
import uuid
import zlib
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from coldshot.hashing import hash_bytes
from coldshot.store.block import Block, Logits

# The pool's top folder, so that releases with different formats can share one location.
POOL_VERSION = 2
TAG_BYTES = 8
NAME = re.compile(r"[0-9a-f]{16}-(?P<rows>[1-9]\d*)x(?P<width>[1-9]\d*)-(?P<checksum>[0-9a-f]{16})\.vectors")

Tags = NDArray[np.uint64]


def tags_of(keys: Iterable[bytes]) -> Tags:
    return np.frombuffer(b"".join(key[:TAG_BYTES] for key in keys), "<u8")


def is_in(tags: Tags, among: Tags) -> NDArray[np.bool_]:
    """`among` is sorted. `np.isin` would sort it again for each segment."""
    if not len(among):
        return np.zeros(len(tags), bool)
    return np.asarray(among.take(np.searchsorted(among, tags), mode="clip") == tags)


def pack(block: Block) -> tuple[str, bytes]:
    """A segment's name and bytes. No two names are alike, so deleting one never removes another writer's copy."""
    count, width = block.vectors.shape
    rows = np.zeros(count, _row_type(width))
    rows["key"] = np.frombuffer(b"".join(block.keys), "V32")
    rows["vector"], rows["cut"], rows["logits"] = block.vectors, block.cut, block.logits
    rows["crc"] = _checksums(rows)
    head = tags_of(block.keys).tobytes()
    return f"{uuid.uuid4().hex[-16:]}-{count}x{width}-{hash_bytes(head)[:16]}.vectors", head + rows.tobytes()


class Segment(NamedTuple):
    """What a listing tells of one."""

    path: str
    size: int
    rows: int
    width: int
    checksum: str

    @classmethod
    def named(cls, path: str, size: int) -> Self | None:
        name = NAME.fullmatch(path.rpartition("/")[2])
        return cls(path, size, int(name["rows"]), int(name["width"]), name["checksum"]) if name else None

    @property
    def head_bytes(self) -> int:
        return TAG_BYTES * self.rows

    def tags(self, head: bytes) -> Tags | None:
        """None if the head or the file's length is wrong."""
        whole = self.size == self.head_bytes + self.rows * _row_type(self.width).itemsize
        return np.frombuffer(head, "<u8") if whole and hash_bytes(head).startswith(self.checksum) else None

    def spans(self, rows: NDArray[np.intp], gap: int) -> Iterator[tuple[int, int]]:
        """The ranges of bytes that hold these rows. Those within `gap` bytes of each other are joined."""
        step = _row_type(self.width).itemsize
        starts = self.head_bytes + rows * step
        apart = np.diff(starts) > gap + step
        return zip(starts[np.r_[True, apart]].tolist(), (starts[np.r_[apart, True]] + step).tolist(), strict=True)

    def sound_rows(self, data: bytes) -> tuple[Block | None, bool]:
        """Of rows laid end to end, those that pass their checksum, and whether all do."""
        kind = _row_type(self.width)
        rows = np.frombuffer(data, kind, len(data) // kind.itemsize)
        rows = rows[rows["crc"] == _checksums(rows)]
        if not len(rows):
            return None, False
        block = Block(rows["key"].tolist(), rows["vector"], rows["cut"] != 0, Logits(*rows["logits"][0].tolist()))
        return block, rows.nbytes == len(data)

    def unpack(self, data: bytes) -> tuple[Block | None, bool]:
        """The sound rows of the whole file, and whether it is undamaged."""
        block, sound = self.sound_rows(data[self.head_bytes :])
        return block, sound and self._replace(size=len(data)).tags(data[: self.head_bytes]) is not None


def _row_type(width: int) -> np.dtype[Any]:
    return np.dtype([("key", "V32"), ("logits", "<f8", 2), ("vector", "<f4", (width,)), ("cut", "<u4"), ("crc", "<u4")])


def _checksums(rows: NDArray[Any]) -> NDArray[np.uint32]:
    data, step = rows.view(np.uint8).data, rows.itemsize
    return np.array([zlib.crc32(data[at : at + step - 4]) for at in range(0, len(data), step)], np.uint32)
