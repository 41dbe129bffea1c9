"""The fingerprint of a user's file or a preset, which a machine that lacks it keeps."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from coldshot.console import say
from coldshot.errors import ColdshotError
from coldshot.files import read_json
from coldshot.sources.finding import is_there
from coldshot.sources.locating import locate
from coldshot.sources.source import AbsentError
from coldshot.sources.urls import is_remote, is_url
from coldshot.text.presets.catalog import Preset, preset_names
from coldshot.text.templates import SETS
from coldshot.userfiles.class_file import read_class_file
from coldshot.userfiles.description_file import read_descriptions
from coldshot.userfiles.hierarchy_file import read_hierarchy_file

Fingerprint = dict[str, Any]

READERS: dict[str, Callable[[Path], object]] = {
    "classes": read_class_file,
    "hierarchy": read_hierarchy_file,
    "descriptions": read_descriptions,
}


def of_file(before: Fingerprint, key: str, source: str, read: Callable[[Path], object], file: str = "") -> Fingerprint:
    """A user's file or folder as it is now or, on a machine that lacks it or cannot reach it, as it was."""
    check_is_local(key, source)
    location = locate(file or source)
    try:
        if is_remote(location) or (is_there(location) if key == "images" else location.exists()):
            return {"source": source, key: read(location)}
    except AbsentError as error:
        if before.get("source") != source:
            raise
        say(str(error))
    if kept := kept_if_same(before, source, {"source": source}):
        return kept
    names = [*(SETS if key == "templates" else ()), *preset_names(key)]
    mend = f"It may also be one of: {', '.join(names)}." if names else "Correct the path."
    raise ColdshotError(f"`{key}` is {source}, which does not exist. {mend}")


def check_is_local(key: str, source: str) -> None:
    if key != "images" and is_url(source):
        raise ColdshotError(f"`{key}` is a URL, which only `images` may be. Download it, and give its path or name.")


def of_preset(before: Fingerprint, key: str, name: str) -> Fingerprint:
    preset = Preset(key, name)
    source = {"source": name, "pin": preset.pin}
    kept = (
        kept_if_same(before, preset.download.name, source)
        if preset.download and not preset.download.is_here()
        else None
    )
    return kept or source | {key: preset.read()}


def stored_before(stored: Path) -> Fingerprint:
    fingerprint: Fingerprint = read_json(stored) if stored.exists() else {}
    return fingerprint


def kept_if_same(before: Fingerprint, what: str, source: Fingerprint) -> Fingerprint | None:
    if not source.items() <= before.items():
        return None
    say(f"{what} is not on this machine; keeping its fingerprint")
    return before
