"""Running one stage of dvc.yaml.

A stage is a file in stages/ with a function `run`. That may take `paths`, the files of a dataset, and `params`, which
holds only the keys in the file's `READS`. Their values are those that `inputs` recorded, on which DVC has made the
stage depend, so an edit of params.yaml during a run can never be taken for what the run used.
"""

import inspect
import sys
from annotationlib import Format
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any

from coldshot.errors import ColdshotError, DamagedOutputError, require
from coldshot.files import read_json
from coldshot.project import layout
from coldshot.project.layout import DatasetPaths, choose_dataset
from coldshot.project.release import stage_files
from coldshot.store.dvc.cache import evict


def run_stage(name: str, dataset: str | None) -> None:
    if name not in (files := stage_files()):
        raise ColdshotError(f"There is no stage {name!r}. These are: {', '.join(files)}.")
    run = load_module(files[name]).run
    takes, arguments = inspect.signature(run, annotation_format=Format.STRING).parameters, dict[str, Any]()
    if "paths" in takes:
        require(layout.DATASETS_FINGERPRINT)
        arguments["paths"] = DatasetPaths(choose_dataset(dataset, read_json(layout.DATASETS_FINGERPRINT)))
    elif dataset:
        raise ColdshotError(f"The stage {name} takes no dataset.")
    if "params" in takes:
        require(recorded := layout.PARAMS_FINGERPRINTS / f"{name}.json")
        sections = {section: SimpleNamespace(**keys) for section, keys in read_json(recorded).items()}
        arguments["params"] = SimpleNamespace(**sections)
    try:
        run(**arguments)
    except DamagedOutputError as error:
        evict(error.path)
        raise ColdshotError(
            f"{error}, and has been removed, from DVC's cache too. "
            "Run `dvc repro` to make it again, or `dvc pull` to fetch it."
        ) from None


def load_module(file: Path) -> ModuleType:
    """From its source as it is now: a compiled copy is trusted by a time that may be too coarse to show an edit."""
    module = ModuleType(f"coldshot_{file.parent.name}_{file.stem}")
    module.__file__, sys.modules[module.__name__] = str(file), module
    exec(compile(file.read_bytes(), file, "exec"), vars(module))
    return module
