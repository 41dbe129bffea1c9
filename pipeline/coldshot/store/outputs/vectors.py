"""An embed stage's output: a sharded Zarr v3 array, and a Parquet index that says what each row is."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import zarr
from numpy.typing import NDArray
from zarr.codecs import Crc32cCodec, ZstdCodec
from zarr.core.buffer import Buffer, default_buffer_prototype
from zarr.storage import MemoryStore

from coldshot.errors import ColdshotError, DamagedOutputError, require
from coldshot.hashing import hash_file, hash_json
from coldshot.store.block import Block, Logits, Shelf
from coldshot.store.images import Images
from coldshot.store.outputs.tables import read_table, write_table
from coldshot.store.outputs.versions import check_version

STORE_VERSION = 1
ARRAY, INDEX = "vectors.zarr", "index.parquet"
CHUNK_ROWS, SHARD_ROWS = 512, 8192


def write_vectors(path: Path, shelf: Shelf, block: Block, columns: dict[str, Any]) -> None:
    """Write a block with the caller's index columns. The same vectors give the same bytes. It may be empty."""
    texts = {"key": [key.hex() for key in block.keys], **columns}
    write_table(path / INDEX, pa.table({n: pa.array(c, pa.string()) for n, c in texts.items()} | {"cut": block.cut}))
    about = {
        "version": STORE_VERSION,
        **shelf._asdict(),
        "logit_scale": block.logits.scale,
        "logit_bias": block.logits.bias,
    }
    rows, width = block.vectors.shape
    array = zarr.create_array(
        path / ARRAY,
        shape=(rows, width),
        dtype="float32",
        chunks=(CHUNK_ROWS, width or 1),
        shards=(SHARD_ROWS, width or 1),
        compressors=[ZstdCodec(level=1), Crc32cCodec()],
        fill_value=np.nan,  # a missing shard reads as the fill value, without an error
        dimension_names=("row", "feature"),
        attributes={"coldshot": about | {"checksum": _checksum(path / INDEX, about)}},
        overwrite=True,
    )
    for start in range(0, rows, SHARD_ROWS):  # a whole shard at a time: writers that share one lose rows
        array[start : start + SHARD_ROWS] = block.span(start, start + SHARD_ROWS)


class VectorStore:
    """Reads a store, checking all that it reads. `files` gives each file's place, if they are not under `path`."""

    def __init__(self, path: Path, files: Mapping[str, Path] | None = None) -> None:
        if files is None:
            require(path)
        self._path, index = path, files[INDEX] if files else path / INDEX
        try:
            self._array = zarr.open_array(MemoryStore(_Scattered(files)) if files else path / ARRAY, mode="r")
            about: Any = self._array.attrs.asdict()["coldshot"]
            check_version(path, about["version"], STORE_VERSION)
            if about["checksum"] != _checksum(index, about):
                raise ValueError("the index or the attributes fail their checksum")
            if self._array.chunks != (CHUNK_ROWS, self._array.shape[1] or 1) or not np.isnan(self._array.fill_value):
                raise ValueError("the array's description has changed")
        except (FileNotFoundError, ValueError, LookupError, TypeError, AttributeError, ArithmeticError) as error:
            raise DamagedOutputError(path, error) from None
        self.index = read_table(index)
        self.shelf = Shelf(about["model"], about["precision"], about["kind"])
        self.logits = Logits(about["logit_scale"], about["logit_bias"])
        if len(self.index) != self._array.shape[0]:
            raise DamagedOutputError(path, "the array and the index differ in length")

    def read(self, start: int = 0, stop: int | None = None) -> NDArray[np.float32]:
        try:
            vectors = np.asarray(self._array[start:stop])
        except (ValueError, RuntimeError, IndexError) as error:
            raise DamagedOutputError(self._path, error) from None
        if not np.isfinite(vectors).all():
            raise DamagedOutputError(self._path, "some of its rows are missing")
        return vectors

    def blocks(self) -> Iterator[Block]:
        """Every row, in order, a shard at a time."""
        return map(self.shard, range(0, len(self.index), SHARD_ROWS))

    def shard(self, start: int) -> Block:
        cut = self.index["cut"][start : start + SHARD_ROWS].to_numpy()
        return Block(self.keys(start, start + SHARD_ROWS), self.read(start, start + SHARD_ROWS), cut, self.logits)

    def keys(self, start: int = 0, stop: int | None = None) -> list[bytes]:
        return [bytes.fromhex(key) for key in self.index["key"][start:stop].to_pylist()]

    def images(self) -> Images:
        """Of a store of image vectors."""
        views = self.index["view"].unique().to_pylist()
        return Images(self.index["sha256"][: len(self.index) // len(views)].to_pylist(), views, self.read)

    def require_same_model(self, other: VectorStore) -> None:
        if self.shelf.model != other.shelf.model:
            raise ColdshotError(f"{self._path} and {other._path} come from different models. Run `dvc repro`.")


class _Scattered(dict[str, Buffer]):
    """An array's files, each read from its own place when Zarr asks for it."""

    def __init__(self, files: Mapping[str, Path]) -> None:
        self._files = files

    def __missing__(self, name: str) -> Buffer:
        return default_buffer_prototype().buffer.from_bytes(self._files[f"{ARRAY}/{name}"].read_bytes())


def _checksum(index: Path, about: dict[str, Any]) -> str:
    return hash_json([{name: value for name, value in about.items() if name != "checksum"}, hash_file(index)])
