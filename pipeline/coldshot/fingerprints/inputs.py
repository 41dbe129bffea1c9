"""The inputs stage: a fingerprint of all that the other stages read and DVC cannot watch.

A class list or a set of templates is small, so its fingerprint is its parsed content. Saving the file another way
then reruns nothing, a fault in it shows before any long work, and a teammate needs no copy of it.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from coldshot import layout, settings
from coldshot.console import say
from coldshot.data.class_file import read_class_file
from coldshot.data.datasets import open_source
from coldshot.data.hierarchy_file import read_hierarchy_file
from coldshot.encoders.checkpoint import Checkpoint, is_here, pinned_revision
from coldshot.errors import ColdshotError
from coldshot.files import read_json, write_json
from coldshot.fingerprints.code import code_fingerprint
from coldshot.hashing import hash_file
from coldshot.params import DatasetParams, ModelParams, Params
from coldshot.presets.catalog import Kind, Preset, preset_names
from coldshot.text.templates import SETS, check_templates, read_templates, split_key
from coldshot.text.wordnet.location import SHIPPED, find_database, hash_database

Fingerprint = dict[str, Any]

ALTERNATIVES = {"classes": preset_names("classes"), "templates": [*SETS, *preset_names("templates"), "a list"]}


def write_fingerprints(params: Params) -> None:
    for name, dataset in params.datasets.items():
        try:
            _write_dataset(layout.DatasetPaths(name), dataset, dataset.templates or params.prompts.templates)
        except ColdshotError as error:
            raise ColdshotError(f"datasets.{name}: {error}") from None
    write_json(layout.WORDNET_FINGERPRINT, _wordnet(params.hierarchy.wordnet))
    write_json(layout.MODEL_FINGERPRINT, _model(params.model))
    for script in layout.STAGES.glob("[!.]*.py"):
        if script.stem != "inputs":
            write_json(layout.CODE_FINGERPRINTS / f"{script.stem}.json", code_fingerprint(script))


def _write_dataset(paths: layout.DatasetPaths, dataset: DatasetParams, templates: str | list[str]) -> None:
    write_json(paths.classes_fingerprint, _classes(paths.classes_fingerprint, dataset.classes))
    write_json(paths.hierarchy_fingerprint, _hierarchy(paths.hierarchy_fingerprint, dataset.hierarchy))
    write_json(paths.templates_fingerprint, _templates(paths, templates))
    images = _of_file(paths.images_fingerprint, "images", dataset.images, lambda at: open_source(at).fingerprint())
    write_json(paths.images_fingerprint, images | {"split": dataset.split, "labelled": dataset.labelled})


def _classes(stored: Path, source: str | None) -> Fingerprint:
    if source is None:
        return {}
    if source in preset_names("classes"):
        return _of_preset(stored, "classes", source)
    return _of_file(stored, "classes", source, read_class_file)


def _hierarchy(stored: Path, source: str | None) -> Fingerprint:
    if source is None:
        return {}
    if any(Path(source).resolve().is_relative_to(folder.resolve()) for folder in (layout.RESULTS, layout.CACHE)):
        raise ColdshotError(f"`hierarchy` is {source}, which a run would overwrite. Copy it to another folder.")
    return _of_file(stored, "hierarchy", source, read_hierarchy_file)


def _wordnet(source: str | None) -> Fingerprint:
    if source is None:
        return {"source": None, "wordnet": hash_file(SHIPPED)}
    return _of_file(layout.WORDNET_FINGERPRINT, "wordnet", source, lambda at: hash_database(find_database(at)))


def _templates(paths: layout.DatasetPaths, templates: str | list[str]) -> Fingerprint:
    if isinstance(templates, list):
        return {"templates": check_templates(templates, "the list in params.yaml")}
    if templates in SETS:
        return {"templates": read_templates(SETS[templates])}
    if templates in preset_names("templates"):
        return _of_preset(paths.templates_fingerprint, "templates", templates)
    file, key = split_key(templates)
    return _of_file(
        paths.templates_fingerprint, "templates", templates, lambda at: read_templates(at, key, paths.name), file
    )


def _of_file(stored: Path, key: str, source: str, read: Callable[[Path], object], file: str = "") -> Fingerprint:
    """A user's file or folder as it is now or, on a machine that lacks it, as it was."""
    location = settings.locate(file or source)
    if location.exists():
        return {"source": source, key: read(location)}
    if kept := _kept(stored, source, {"source": source}):
        return kept
    mend = f"It may also be one of: {', '.join(ALTERNATIVES[key])}." if key in ALTERNATIVES else "Correct the path."
    raise ColdshotError(f"`{key}` is {source}, which does not exist. {mend}")


def _of_preset(stored: Path, kind: Kind, name: str) -> Fingerprint:
    preset = Preset(kind, name)
    source = {"source": name, "pin": preset.pin}
    kept = None if preset.download.is_here() else _kept(stored, preset.download.name, source)
    return kept or source | {kind: preset.read()}


def _model(model: ModelParams) -> Fingerprint:
    revision = pinned_revision(model.name, model.revision)
    source = {"name": model.name, "revision": revision}
    kept = None if is_here(model.name, revision) else _kept(layout.MODEL_FINGERPRINT, model.name, source)
    return kept or Checkpoint.resolve(model.name, revision).to_json()


def _kept(stored: Path, what: str, source: Fingerprint) -> Fingerprint | None:
    before: Fingerprint = read_json(stored) if stored.exists() else {}
    if not source.items() <= before.items():
        return None
    say(f"{what} is not on this machine; keeping its fingerprint")
    return before
