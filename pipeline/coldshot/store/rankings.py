"""The table in which a stage hands on a method's answers: a row for each distinct image."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from coldshot.methods.zero_shot import Ranking
from coldshot.store.tables import as_lists, as_matrix

PLACES = 5


def join(parts: Sequence[Ranking]) -> Ranking:
    return Ranking._make(np.concatenate(arrays) for arrays in zip(*parts, strict=True))


def overlay(base: Ranking, changed: NDArray[np.bool_], parts: Sequence[Ranking]) -> Ranking:
    """`base`, with the rows of `parts` in the changed places."""
    rows = np.where(changed, len(changed) + changed.cumsum() - 1, np.arange(len(changed)))
    return take(join([base, *parts]), rows)


def take(ranking: Ranking, rows: NDArray[Any]) -> Ranking:
    return Ranking._make(array[rows] for array in ranking)


def to_table(method: str, hashes: pa.ChunkedArray, ranking: Ranking) -> pa.Table:
    columns = ranking._asdict() | {"classes": as_lists(ranking.classes.astype(np.int32))}
    return pa.table({"method": pa.repeat(method, len(hashes)), "sha256": hashes, **columns})


def stack(tables: Iterable[pa.Table]) -> pa.Table:
    """Several methods' tables, or none."""
    return pa.concat_tables([*tables] or [pa.schema(dict.fromkeys(("method", "sha256"), pa.string())).empty_table()])


def from_table(table: pa.Table) -> dict[str, Ranking]:
    methods = table["method"].to_numpy()
    whole = Ranking(as_matrix(table["classes"]), *(table[score].to_numpy() for score in Ranking._fields[1:]))
    return {method: take(whole, methods == method) for method in dict.fromkeys(methods)}
