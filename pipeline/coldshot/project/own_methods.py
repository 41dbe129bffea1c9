"""The methods that a project holds as methods/NAME.py. Files that start with an underscore are their helpers."""

import sys
import traceback
from pathlib import Path
from typing import Any

import numpy as np

from coldshot.errors import ColdshotError
from coldshot.methods.arrays import Floats
from coldshot.methods.task import LeftOutError, Task
from coldshot.project import layout
from coldshot.project.release import text_hash
from coldshot.project.stage import load_module


def own_method_names(project: Path = Path()) -> list[str]:
    return sorted(file.stem for file in (project / layout.OWN_METHODS).glob("[!._]*.py"))


def own_method_hashes(project: Path = Path()) -> dict[str, str]:
    folder = project / layout.OWN_METHODS
    files = sorted(folder.rglob("[!.]*.py"))
    return {name: text_hash(file) for file in files if "/." not in f"/{(name := file.relative_to(folder).as_posix())}"}


class OwnMethod:
    """Runs a user's file, and checks what it returns."""

    def __init__(self, name: str) -> None:
        self._file = layout.OWN_METHODS / f"{name}.py"
        if (folder := str(layout.OWN_METHODS.absolute())) not in sys.path:
            sys.path.append(folder)  # last, so that a method named `random` hides no library
            sys.dont_write_bytecode = True
        try:  # a file that is plainly no method may be a script, and is not run
            self._score: Any = b"score" in self._file.read_bytes() and getattr(load_module(self._file), "score", None)
        except Exception as error:
            raise ColdshotError(self._failure(error)) from None
        if not callable(self._score):
            raise ColdshotError(
                f"{self._file} needs a function `score(task)`. Start a helper's name with an underscore."
            )

    def score(self, task: Task) -> Floats:
        shape = task.size, len(task.class_vectors)
        try:
            logits = np.asarray(self._score(task), np.float32)
        except Exception as error:
            fault = self._failure(error)
        else:
            if logits.shape == shape and np.isfinite(logits.max(axis=1)).all():
                return logits
            found = "NaN or infinity" if logits.shape == shape else f"the shape {logits.shape}"
            fault = f"{self._file} returned {found}, and should return logits of the shape {shape}: images by classes"
        # Most ways to learn from shots need some for every class, and base-to-new has none for half of them.
        if task.used_shots and (lacking := shape[1] - len(set(task.shot_labels.tolist()))):
            raise LeftOutError(f"{lacking} of the classes have no shots, and {fault.splitlines()[0].rstrip('.')}")
        raise ColdshotError(fault)

    def _failure(self, error: Exception) -> str:
        frames = traceback.extract_tb(error.__traceback__)
        own = [frame for frame in frames if Path(frame.filename).resolve().is_relative_to(self._file.parent.resolve())]
        return f"{self._file} failed: {type(error).__name__}: {error}\n{''.join(traceback.format_list(own))}".rstrip()
