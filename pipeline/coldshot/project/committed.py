"""A dataset's predictions as of the last commit."""

import json
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from coldshot.errors import ColdshotError
from coldshot.project.layout import DatasetPaths
from coldshot.store.dvc.cache import cached_copy
from coldshot.store.dvc.lock import git, read_lock
from coldshot.store.outputs.tables import read_table


class Committed(NamedTuple):
    commit: str
    predictions: dict[str, list[str | None]]  # by path, which shards may repeat


def committed_predictions(paths: DatasetPaths) -> Committed | None:
    """None if the commit has no results, or if DVC's cache lacks them. It never asks a remote."""
    outs = {Path(path): md5 for record in read_lock(revision="HEAD").values() for path, md5 in record.outs.items()}
    if paths.all_predictions not in outs:
        return None
    try:
        table = read_table(cached_copy(paths.all_predictions, outs[paths.all_predictions]).files[""])
        method = json.loads(git("show", f"HEAD:./{paths.metrics.as_posix()}"))["predictions_by"]
    except ColdshotError, ValueError:
        return None
    chosen = table.select(["path", "prediction"]).filter(table["method"].to_numpy() == method)
    by_path = defaultdict(list)
    for path, prediction in zip(*chosen.to_pydict().values(), strict=True):
        by_path[path].append(prediction)
    return Committed(git("rev-parse", "HEAD")[:7], by_path)
