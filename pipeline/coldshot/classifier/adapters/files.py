"""The folder that the adapters stage writes: a file for each trained adapter, and a table of them."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from statistics import mean
from typing import Any

import pyarrow as pa

from coldshot.classifier.adapters.fitted import Fitted
from coldshot.classifier.scores import RUN
from coldshot.classifier.shots import Run
from coldshot.store.outputs.tables import read_table, write_table

INDEX = "runs.parquet"
RUNS = pa.schema(RUN | {"file": pa.string(), "checksum": pa.string()})
ATTENTION = pa.schema(
    {"method": pa.string(), "setting": pa.string(), "shots": pa.int32()}
    | {"attribute": pa.string(), "attention": pa.float64(), "example": pa.string()}
)


def write_runs(
    folder: Path, trained: Iterable[tuple[Run, Fitted, Sequence[Mapping[str, Any]]]], about: Mapping[str, Any]
) -> pa.Table:
    """Returns each attribute's attention, as a mean over the seeds, from most to least."""
    folder.mkdir(parents=True, exist_ok=True)
    rows = []
    attention: dict[tuple[Any, ...], dict[tuple[str, str], list[float]]] = defaultdict(lambda: defaultdict(list))
    for run, fitted, attended in trained:
        file = f"{run.method}.{run.setting}.{run.shots}-shot.seed-{run.seed}.safetensors"
        rows.append(run._asdict() | {"file": file, "checksum": fitted.write(folder / file, {**about, **run._asdict()})})
        for row in attended:
            attention[run[:3]][row["attribute"], row["example"]].append(row["attention"])
    write_table(folder / INDEX, pa.Table.from_pylist(rows, RUNS))
    ranked = [
        dict(zip(ATTENTION.names, (*group, attribute, mean(shares), example), strict=True))
        for group, found in attention.items()
        for (attribute, example), shares in sorted(found.items(), key=lambda item: -mean(item[1]))
    ]
    return pa.Table.from_pylist(ranked, ATTENTION)


def read_runs(folder: Path) -> Iterable[tuple[Run, Fitted]]:
    for row in read_table(folder / INDEX).to_pylist():
        yield Run._make(row[field] for field in Run._fields), Fitted.read(folder / row["file"], row["checksum"])
