"""Labels in a file beside each image, as WebDataset keeps them: `0001.jpg` and `0001.cls`."""

import json
import posixpath
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from coldshot.files import tidy
from coldshot.userfiles import columns
from coldshot.userfiles.names import label_text

SURE, TEXT = (".cls", ".json"), (".txt",)  # the first that an image has gives its label, but a text may be a caption
MAX_LABEL_BYTES = 2**20
ORIGIN = "the file beside each image"


def sidecar_label(path: str, data: bytes, column: str | None) -> str | None:
    value: Any = data.decode("utf-8-sig", errors="replace")
    if path.lower().endswith(".json"):
        text, value = value, None
        with suppress(ValueError, RecursionError):
            value = json.loads(text)
        if isinstance(value, dict):
            keys = columns.find_columns(value, [columns.spelling(column)] if column else columns.LABEL)
            value = next((value[key] for key in keys if not isinstance(value[key], list)), None)
    label = None if isinstance(value, list | dict) else label_text(value)
    return None if label in (None, "-1") else tidy(label or "")  # -1 marks a label that is withheld


def keys_of(image: str) -> tuple[str, str]:
    """The label of `a.b.jpg` is in `a.b.cls`, or else in `a.cls`: WebDataset's key ends at the first dot."""
    folder, name = posixpath.split(image)
    return posixpath.splitext(image)[0], posixpath.join(folder, name.split(".")[0])


def beside(image: str, label_in: Callable[[str], str | None], endings: Sequence[str]) -> str | None:
    return next(filter(None, (label_in(key + ending) for ending in endings for key in keys_of(image))), None)
