"""A dataset's predictions as of the last commit."""

import json
import re
import subprocess
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from coldshot.errors import DamagedOutputError
from coldshot.project.layout import DatasetPaths
from coldshot.store.outputs.tables import read_table


class Committed(NamedTuple):
    commit: str
    predictions: dict[str, list[str | None]]  # by path, which shards may repeat


def committed_predictions(paths: DatasetPaths) -> Committed | None:
    """None if the commit has no results, or if DVC's cache lacks them. It never asks a remote."""
    output = re.escape(paths.all_predictions.as_posix())
    entry = re.search(rf"path: {output}\s+hash: md5\s+md5: (\w+)", _git("show", "HEAD:./dvc.lock"))
    if not entry or not (cached := _cached(entry[1])).is_file():
        return None
    try:
        table = read_table(cached)
        method = json.loads(_git("show", f"HEAD:./{paths.metrics.as_posix()}"))["predictions_by"]
    except (DamagedOutputError, ValueError):
        return None
    chosen = table.select(["path", "prediction"]).filter(table["method"].to_numpy() == method)
    by_path = defaultdict(list)
    for path, prediction in zip(*chosen.to_pydict().values(), strict=True):
        by_path[path].append(prediction)
    return Committed(_git("rev-parse", "HEAD")[:7], by_path)


def _cached(md5: str) -> Path:
    if (usual := Path(".dvc/cache/files/md5", md5[:2], md5[2:])).is_file():
        return usual
    from dvc.repo import Repo  # slow to import

    with Repo() as repo:
        return Path(repo.cache.local.oid_to_path(md5))


def _git(*arguments: str) -> str:
    return subprocess.run(["git", *arguments], capture_output=True, encoding="utf-8", check=False).stdout
