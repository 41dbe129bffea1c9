"""The fingerprint of a user's file or a preset, which a machine that lacks it keeps."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from coldshot.config.urls import is_url, public_references
from coldshot.console import say
from coldshot.errors import ColdshotError
from coldshot.files import read_json
from coldshot.project import layout
from coldshot.sources.finding import is_there
from coldshot.sources.locating import locate
from coldshot.sources.source import AbsentError
from coldshot.sources.urls import is_remote
from coldshot.text.presets.catalog import Preset, preset_names
from coldshot.text.templates import AUTO_TEMPLATES, SETS, check_templates, read_templates, split_key
from coldshot.userfiles.class_file import read_class_file
from coldshot.userfiles.description_file import read_descriptions
from coldshot.userfiles.hierarchy_file import read_hierarchy_file
from coldshot.userfiles.label_files import Labelled, read_labels

Fingerprint = dict[str, Any]

READERS: dict[str, Callable[[Path], object]] = {
    "classes": read_class_file,
    "hierarchy": read_hierarchy_file,
    "descriptions": read_descriptions,
}


def of_file(
    before: Fingerprint, key: str, source: str, read: Callable[[Path], object], project: Path = Path(), file: str = ""
) -> Fingerprint:
    """A user's file or folder as it is now or, on a machine that lacks it or cannot reach it, as it was."""
    check_is_local(key, source)
    location = locate(file or source, project)
    try:
        if is_remote(location) or (is_there(location) if key == "images" else location.exists()):
            return {"source": source, key: read(location)}
    except AbsentError as error:
        if before.get("source") != source:
            raise
        say(str(error))
    if kept := kept_if_same(before, source, {"source": source}):
        return kept
    names = [*((AUTO_TEMPLATES, *SETS) if key == "templates" else ()), *preset_names(key)]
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


def content_fingerprint(before: Fingerprint, key: str, source: str, project: Path = Path()) -> Fingerprint:
    if source in preset_names(key):
        return of_preset(before, key, source)
    return of_file(before, key, source, READERS[key], project)


def template_fingerprint(before: Fingerprint, templates: Any, dataset: str, project: Path = Path()) -> Fingerprint:
    """Of any value that `prompts.templates` may have. `text.templates.template_sets_of` reads it."""
    earlier, before = before.get("others", {}), {key: value for key, value in before.items() if key != "others"}
    if isinstance(templates, dict):
        (_, first), *rest = templates.items()
        others = {name: template_fingerprint(earlier.get(name, {}), one, dataset, project) for name, one in rest}
        return template_fingerprint(before, first, dataset, project) | {"others": others}
    if isinstance(templates, list):
        return {"templates": check_templates(templates, "the list in params.yaml")}
    if templates == AUTO_TEMPLATES:
        return {"templates": read_templates(SETS["general"]), "for_many_classes": read_templates(SETS["small"])}
    if templates in SETS:
        return {"templates": read_templates(SETS[templates])}
    if templates in preset_names("templates"):
        return of_preset(before, "templates", templates)
    file, key = split_key(templates)
    return of_file(before, "templates", templates, lambda at: read_templates(at, key, dataset), project, file)


def label_fingerprint(
    before: Fingerprint, dataset: str, sources: Sequence[str] | None, project: Path = Path()
) -> Fingerprint:
    if sources is None:
        folder = layout.DatasetPaths(dataset).label_files
        return {folder.as_posix(): {"labels": _labels(project / folder)}} if (project / folder).is_dir() else {}
    return {source: of_file(before.get(source, {}), "labels", source, _labels, project) for source in sources}


def _labels(location: Path) -> dict[str, list[Labelled]]:
    """A fingerprint goes into git, so a signed URL among the paths loses its secrets."""
    files = read_labels(location)
    for rows in files.values():
        names = public_references(row["path"] for row in rows)
        for row in rows:
            row["path"] = names.get(row["path"], row["path"])
    return files
