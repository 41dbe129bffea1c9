"""Reading and writing small text files."""

import json
import uuid
from pathlib import Path
from typing import Any

from coldshot.errors import ColdshotError

MAX_TEXT_BYTES = 64 * 2**20


def read_text(path: Path) -> str:
    """The text of a file that a user wrote."""
    if path.stat().st_size > MAX_TEXT_BYTES:
        raise ColdshotError(f"{path} is larger than {MAX_TEXT_BYTES >> 20} MB, the limit for a text file.")
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise ColdshotError(f"{path} is not UTF-8 text (see byte {error.start}). Save it as UTF-8.") from None


def read_json(path: Path) -> Any:
    try:
        return json.loads(read_text(path))
    except json.JSONDecodeError as error:
        raise ColdshotError(f"{path} is not valid JSON: {error}.") from None


def write_json(path: Path, value: object) -> None:
    """Replace a file in one step, with the same bytes on every platform."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        draft.write_text(json.dumps(value, indent=2) + "\n", encoding="utf-8", newline="\n")
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
