"""A project for one of the datasets of docs/accuracy.md, run to its end."""

import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ruamel.yaml import YAML

DATASETS = ("imagenet", "eurosat", "dtd10", "pets")
DESCRIPTIONS = {"imagenet": "vdt/imagenet", "eurosat": "vdt/eurosat", "dtd10": "vdt/dtd", "pets": "vdt/oxford_pets"}


@contextmanager
def finished_project(images: Path, flags: Sequence[str], edits: Mapping[str, Any]) -> Iterator[Path]:
    """`flags` go to `coldshot init`, and `edits` to params.yaml, by keys such as `model.precision`."""
    named = ["--classes", images.name] if images.name in ("imagenet", "eurosat") else []  # their folders are no names
    with TemporaryDirectory() as folder:
        project = Path(folder, "project")
        subprocess.run(["coldshot", "init", project, "--images", images, *named, *flags], check=True, stdout=sys.stderr)
        params = YAML().load(project / "params.yaml")
        for name, value in edits.items():
            section, key = name.split(".")
            params[section][key] = value
        YAML().dump(params, project / "params.yaml")
        subprocess.run(["dvc", "repro"], cwd=project, check=True, stdout=sys.stderr)
        yield project
