"""Label images with CLIP-like models, encoding each image and text once."""

import os
import sys
from importlib import import_module
from typing import TYPE_CHECKING, Any

from coldshot.errors import ColdshotError

if TYPE_CHECKING:
    from coldshot.api.classifier import Classifier, Prediction
    from coldshot.api.encoder import Encoder
    from coldshot.api.project import Dataset, Project
    from coldshot.api.vectors import Vectors

__all__ = ["Classifier", "ColdshotError", "Dataset", "Encoder", "Prediction", "Project", "Vectors"]

if os.environ.get("DVC_STAGE") == "inputs" and sys.argv[:1] == ["stages/inputs.py"]:
    sys.exit("error: An earlier release of coldshot made this project. Run `coldshot upgrade`, and then `dvc repro`.")

_HOMES = {
    "Classifier": "api.classifier",
    "Prediction": "api.classifier",
    "Dataset": "api.project",
    "Project": "api.project",
    "Vectors": "api.vectors",
    "Encoder": "api.encoder",
}


def __getattr__(name: str) -> Any:
    # Every stage imports this package, and most need none of these.
    if name in _HOMES:
        return getattr(import_module(f"coldshot.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'coldshot' has no attribute {name!r}")
