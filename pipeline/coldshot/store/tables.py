"""Stage outputs that are tables: Parquet with page checksums and a format version."""

from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from coldshot.errors import ColdshotError, DamagedOutputError
from coldshot.store.formats import check_version

TABLE_VERSION = 1
VERSION_KEY = b"coldshot.version"


def write_table(path: Path, table: pa.Table) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    versioned = table.combine_chunks().replace_schema_metadata({VERSION_KEY: str(TABLE_VERSION)})
    pq.write_table(versioned, path, compression="zstd", write_page_checksum=True)


def read_table(path: Path) -> pa.Table:
    require(path)
    data = path.read_bytes()  # outside the `try`: a disk that fails to answer says nothing about the file
    try:
        table = read_parquet(pa.BufferReader(data))
        version = int(table.schema.metadata[VERSION_KEY])
    except (OSError, ValueError, KeyError, TypeError, NotImplementedError) as error:
        raise DamagedOutputError(path, error) from None
    check_version(path, version, TABLE_VERSION)
    return table


def read_parquet(source: Any, columns: list[str] | None = None) -> pa.Table:
    """On this thread alone. Arrow's threads release a Python object late, which aborts a process that is ending."""
    return pq.ParquetFile(source, pre_buffer=False, page_checksum_verification=True).read(columns, use_threads=False)


def require(output: Path) -> None:
    if not output.exists():
        raise ColdshotError(f"{output} is missing. Run `dvc repro` to make it, or `dvc pull` to fetch it.")


def as_lists(matrix: NDArray[Any]) -> pa.Array:
    return pa.FixedSizeListArray.from_arrays(matrix.ravel(), matrix.shape[1])


def as_matrix(lists: pa.ChunkedArray) -> NDArray[Any]:
    return np.asarray(lists.combine_chunks().flatten()).reshape(len(lists), -1)
