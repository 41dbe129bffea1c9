"""Whether a dataset's outputs belong together, and to today's params and files.

DVC knows only once `inputs` has run, and is slow to start. This follows dvc.lock itself. It does not look at the images
or the model, which a reader may lack, nor at the code, so that a newer coldshot opens an older run.
"""

import io
import json
from collections.abc import Callable, Collection, Mapping
from contextlib import redirect_stderr
from functools import reduce
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from coldshot.config.params import Params, check_params
from coldshot.errors import ColdshotError, require
from coldshot.files import read_text
from coldshot.project import layout
from coldshot.project.fingerprints.inputs import dataset_fingerprints, project_fingerprints
from coldshot.project.fingerprints.sources import stored_before
from coldshot.project.layout import PIPELINE, DatasetPaths
from coldshot.store.dvc.lock import md5_of, read_lock


class StaleError(ColdshotError):
    def __init__(self, cause: str) -> None:
        super().__init__(f"The results are out of date: {cause}. Run `dvc repro`.")


def require_fresh(paths: DatasetPaths, params: Params, *outputs: Path, ignoring: Collection[Path] = ()) -> None:
    """Check these outputs, and all that they were made from, but for the fingerprints in `ignoring`."""
    root, live = paths.root, YAML(typ="safe").load(read_text(paths.root / PIPELINE))["stages"]
    # DVC never drops the record of a stage that is gone.
    records = [record for stage, record in read_lock(root).items() if stage.split("@")[0] in live]
    writers = {Path(path): (record, md5) for record in records for path, md5 in record.outs.items()}
    today = project_fingerprints(params, root, quick=True) | dataset_fingerprints(params, paths.name, root, quick=True)

    waiting, seen = [], set[tuple[Path, str]]()
    for output in outputs:
        require(output)
        waiting.append((output.relative_to(root), md5_of(output)))
    while waiting:
        path, md5 = waiting.pop()
        if (path, md5) in seen or root / path in ignoring:
            continue
        seen.add((path, md5))
        if path in today:
            _check_fingerprint(root / path, md5, today[path])
        elif path in writers or root / path in outputs:
            record, recorded = writers.get(path, (None, None))
            if not record or md5 != recorded:
                raise StaleError(f"{path.as_posix()} does not belong with the other outputs")
            _check_params(record.params, params)
            waiting += [(Path(dep), md5) for dep, md5 in record.deps.items()]


def _check_fingerprint(file: Path, md5: str, make: Callable[[Any], Any]) -> None:
    stored: Any = stored_before(file)
    with redirect_stderr(io.StringIO()):  # a run says which files are absent, and a reader need not
        now = json.loads(json.dumps(make(stored)))
    if file.parent.name == layout.PARAMS_FINGERPRINTS.name:
        if keys := [
            f"{part}.{key}"
            for part in stored
            for key in stored[part]
            if stored[part][key] != now.get(part, {}).get(key, stored[part][key])
        ]:
            raise StaleError(f"{keys[0]} has changed")
        now = stored
    elif file.name == "labels.json":  # `coldshot suggest` adds a file that is blank, and changes nothing
        now, stored = _filled_in(now), _filled_in(stored)
    if not file.exists() or now != stored or md5_of(file) != md5:
        raise StaleError(f"the {file.stem} changed" if now != stored else "a run did not reach its end")


def _filled_in(labels: Mapping[str, Any]) -> list[Any]:
    return [rows for found in labels.values() for rows in found["labels"].values() if any(row["label"] for row in rows)]


def _check_params(recorded: Mapping[str, Any], params: Params) -> None:
    """In a project of 0.2.0, DVC itself recorded the params that each stage read."""
    for key, value in recorded.items():
        values, (*sections, last) = params.model_dump(), key.split(".")
        reduce(dict.__getitem__, sections, values)[last] = value
        if check_params(values) != params:
            raise StaleError(f"{key} has changed")
