"""The tables in which a stage hands on a method's rankings or beliefs: a row for each distinct image."""

from collections.abc import Iterable, Sequence
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from coldshot.methods.ranking import Ranking
from coldshot.methods.recommended.posterior import Beliefs
from coldshot.store.outputs.tables import as_lists, as_matrix

PLACES = 5

Rows = TypeVar("Rows", Ranking, Beliefs)


def join(parts: Sequence[Rows]) -> Rows:
    return type(parts[0])._make(np.concatenate(arrays) for arrays in zip(*parts, strict=True))


def overlay(base: Ranking, changed: NDArray[np.bool_], parts: Sequence[Ranking]) -> Ranking:
    """`base`, with the rows of `parts` in the changed places."""
    rows = np.where(changed, len(changed) + changed.cumsum() - 1, np.arange(len(changed)))
    return take(join([base, *parts]), rows)


def take(whole: Rows, rows: NDArray[Any]) -> Rows:
    return type(whole)._make(array[rows] for array in whole)


def to_table(method: str, hashes: pa.ChunkedArray, rows: Rows) -> pa.Table:
    narrow = {name: a.astype(np.int32) if a.dtype.kind == "i" else a for name, a in rows._asdict().items()}
    columns = {name: as_lists(array) if array.ndim == 2 else array for name, array in narrow.items()}
    return pa.table({"method": pa.repeat(method, len(hashes)), "sha256": hashes, **columns})


def stack(tables: Iterable[pa.Table]) -> pa.Table:
    """Several methods' tables, or none."""
    return pa.concat_tables([*tables] or [pa.schema(dict.fromkeys(("method", "sha256"), pa.string())).empty_table()])


def from_table(table: pa.Table, kind: type[Rows]) -> dict[str, Rows]:
    if not len(table):
        return {}
    methods, columns = table["method"].to_numpy(), (table[name] for name in kind._fields)
    whole = kind._make(as_matrix(c) if pa.types.is_nested(c.type) else c.to_numpy() for c in columns)
    return {method: take(whole, methods == method) for method in dict.fromkeys(methods)}
