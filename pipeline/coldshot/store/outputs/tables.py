"""Stage outputs that are tables: Parquet with a format version, and checksums of each page and of the whole file."""

from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from coldshot.errors import DamagedOutputError, require
from coldshot.files import replacing
from coldshot.hashing import hash_bytes
from coldshot.store.outputs.versions import check_version

TABLE_VERSION = 1
VERSION_KEY = b"coldshot.version"
# Page checksums leave out the pages' headers and the footer. This is the file's SHA-256, taken while it was blank.
SEAL_KEY, BLANK_SEAL = b"coldshot.sha256", b"-" * 64


def write_table(path: Path, table: pa.Table) -> None:
    versioned = table.combine_chunks().replace_schema_metadata({VERSION_KEY: str(TABLE_VERSION)})
    sink = pa.BufferOutputStream()
    with pq.ParquetWriter(sink, versioned.schema, compression="zstd", write_page_checksum=True) as writer:
        writer.write_table(versioned)
        writer.add_key_value_metadata({SEAL_KEY: BLANK_SEAL})
    data = sink.getvalue().to_pybytes()
    with replacing(path) as draft:
        draft.write_bytes(_swap(data, BLANK_SEAL, hash_bytes(data).encode()))


def read_table(path: Path) -> pa.Table:
    require(path)
    data = path.read_bytes()  # outside the `try`: a disk that fails to answer says nothing about the file
    try:
        notes = pq.read_metadata(pa.BufferReader(data)).metadata
        check_version(path, int(notes[VERSION_KEY]), TABLE_VERSION)
        if (seal := notes.get(SEAL_KEY)) and hash_bytes(_swap(data, seal, BLANK_SEAL)).encode() != seal:
            raise ValueError("it fails its checksum")
        return read_parquet(pa.BufferReader(data))
    except (OSError, ValueError, KeyError, TypeError, NotImplementedError) as error:
        raise DamagedOutputError(path, error) from None


def _swap(data: bytes, old: bytes, new: bytes) -> bytes:
    return new.join(data.rsplit(old, 1))


def read_parquet(source: Any) -> pa.Table:
    """On this thread alone. Arrow's threads release a Python object late, which aborts a process that is ending."""
    return pq.ParquetFile(source, pre_buffer=False, page_checksum_verification=True).read(use_threads=False)


def as_lists(matrix: NDArray[Any]) -> pa.Array:
    return pa.FixedSizeListArray.from_arrays(matrix.ravel(), matrix.shape[1])


def as_matrix(lists: pa.ChunkedArray) -> NDArray[Any]:
    return np.asarray(lists.combine_chunks().flatten()).reshape(len(lists), -1)
