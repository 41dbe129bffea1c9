"""Reading and writing small text files."""

import json
import unicodedata
import uuid
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from coldshot.errors import ColdshotError

MAX_TEXT_BYTES = 64 * 2**20
# A clone made without Git LFS has a few lines that start so in place of each large file.
LFS_POINTER = b"version https://git-lfs.github.com/spec/"


def read_text(path: Path) -> str:
    """The text of a file that a user wrote."""
    if (path.stat().st_size or 0) > MAX_TEXT_BYTES:
        raise ColdshotError(f"{path} is larger than {MAX_TEXT_BYTES >> 20} MB, the limit for a text file.")
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise ColdshotError(f"{path} is not UTF-8 text (see byte {error.start}). Save it as UTF-8.") from None
    if text.startswith("{\\rtf"):
        raise ColdshotError(f"{path} is rich text (RTF). Save it as plain text: in TextEdit, Format > Make Plain Text.")
    # As copied from a chat. The fence's first line stays, empty, so that messages count lines as an editor does.
    fenced = text.startswith("```") and text.rstrip().endswith("\n```")
    return text[text.index("\n") : text.rindex("```")] if fenced else text


def tidy(cell: str) -> str:
    """Typed text, with one spelling of each accent and single spaces."""
    return " ".join(unicodedata.normalize("NFC", cell).replace("\0", "").split())


def read_json(path: Path) -> Any:
    try:
        return json.loads(read_text(path), object_pairs_hook=_without_repeats)
    except (ValueError, RecursionError) as error:
        raise ColdshotError(f"{path} is not valid JSON: {error}.") from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(found := dict(pairs)) < len(pairs):
        raise ValueError(f"it has the key {Counter(key for key, _ in pairs).most_common(1)[0][0]!r} twice")
    return found


def read_document(path: Path) -> Any:
    """A JSON or YAML file. In YAML every value but null stays text, so that a class may be named `no` or `007`."""
    if path.suffix.lower() == ".json":
        return read_json(path)
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    try:  # after a colon, YAML would take a pasted no-break space for part of a word
        return _with_nulls(YAML(typ="base").load(read_text(path).replace("\xa0", " ")), depth=4)
    except (YAMLError, RecursionError) as error:
        raise ColdshotError(f"{path} is not valid YAML: {error}") from None


def _with_nulls(value: Any, depth: int) -> Any:
    if isinstance(value, dict) and depth:
        return {key: _with_nulls(item, depth - 1) for key, item in value.items()}
    return None if value in ("null", "~") else value


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a draft to write, which then takes the file's place in one step. A link stays a link."""
    if path.exists() and not path.is_file():  # a pipe or a device, such as /dev/stdout, which cannot be replaced
        yield path
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        yield draft
        with suppress(OSError):  # a private file stays private
            draft.chmod(path.stat().st_mode)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_json(path: Path, value: object, readable: bool = False) -> None:
    """Replace a file in one step, with the same bytes on every platform."""
    with replacing(path) as draft:
        draft.write_text(json.dumps(value, indent=2, ensure_ascii=not readable) + "\n", encoding="utf-8", newline="\n")
