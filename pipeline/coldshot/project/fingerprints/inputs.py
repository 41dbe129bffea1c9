"""The inputs stage: a fingerprint of all that the other stages read and DVC cannot watch.

A class list or a set of templates is small, so its fingerprint is its parsed content. Saving the file another way
then reruns nothing, a fault in it shows before any long work, and a teammate needs no copy of it.
"""

from collections.abc import Iterable, Sequence
from pathlib import Path

from coldshot.config.params import DatasetParams, FewshotParams, ModelParams, Params, PromptParams
from coldshot.encoders.checkpoint import Checkpoint, is_here, pinned_revision
from coldshot.errors import ColdshotError
from coldshot.files import write_json
from coldshot.hashing import hash_file
from coldshot.project import layout
from coldshot.project.fingerprints.code import code_fingerprint
from coldshot.project.fingerprints.sources import READERS, Fingerprint, kept_if_same, of_file, of_preset, stored_before
from coldshot.sources.opening import open_source
from coldshot.text.presets.catalog import Preset, preset_names
from coldshot.text.templates import SETS, check_templates, read_templates, split_key
from coldshot.text.wordnet.location import SHIPPED, find_database, hash_database
from coldshot.userfiles.label_files import read_labels

FOR_MANIFEST = {"split", "calibration_split", "holdout", "holdout_seed", "labelled"}


def write_fingerprints(params: Params) -> None:
    for name, dataset in params.datasets.items():
        try:
            _write_dataset(layout.DatasetPaths(name), dataset, params.prompts)
        except ColdshotError as error:
            raise ColdshotError(f"datasets.{name}: {error}") from None
    write_json(layout.WORDNET_FINGERPRINT, _wordnet(params.hierarchy.wordnet))
    write_json(layout.DATASETS_FINGERPRINT, list(params.datasets))
    write_json(layout.SHOTS_FINGERPRINT, _shots(params.fewshot))
    write_json(layout.MODEL_FINGERPRINT, _model(params.model))
    for script in layout.STAGES.glob("[!.]*.py"):
        if script.stem != "inputs":
            write_json(layout.CODE_FINGERPRINTS / f"{script.stem}.json", code_fingerprint(script))


def _write_dataset(paths: layout.DatasetPaths, dataset: DatasetParams, prompts: PromptParams) -> None:
    _refuse_outputs("classes", [dataset.classes])
    _refuse_outputs("hierarchy", [dataset.hierarchy])
    _refuse_outputs("descriptions", dataset.description_sets.values())
    _refuse_outputs("labels", dataset.labels or ())
    for stored, key, source in (
        (paths.classes_fingerprint, "classes", dataset.classes),
        (paths.hierarchy_fingerprint, "hierarchy", dataset.hierarchy),
    ):
        write_json(stored, content_fingerprint(stored_before(stored), key, source) if source else {})
    before, templates = stored_before(paths.templates_fingerprint), dataset.templates or prompts.templates
    write_json(paths.templates_fingerprint, template_fingerprint(before, templates, paths.name))
    before = stored_before(paths.hints_fingerprint).get("contexts", {})
    contexts = template_fingerprint(before, prompts.contexts, paths.name) if prompts.contexts else {"templates": []}
    hints = {"contexts": contexts, "domain": dataset.domain, "background": dataset.background or []}
    write_json(paths.hints_fingerprint, hints)
    write_json(paths.labels_fingerprint, label_fingerprint(paths, dataset.labels))
    write_json(paths.proportions_fingerprint, dataset.model_dump(include={"proportions"}))
    before = stored_before(paths.descriptions_fingerprint).get("sets", {})
    sets = {
        name: content_fingerprint(before.get(name, {}), "descriptions", at)
        for name, at in dataset.description_sets.items()
    }
    write_json(paths.descriptions_fingerprint, {"domain": dataset.domain, "sets": sets})
    write_json(paths.halves_fingerprint, _halves(dataset.new_classes))
    before = stored_before(paths.images_fingerprint)
    images = of_file(before, "images", dataset.images, lambda at: open_source(at).fingerprint())
    write_json(paths.images_fingerprint, images | dataset.model_dump(include=FOR_MANIFEST))


def content_fingerprint(before: Fingerprint, key: str, source: str) -> Fingerprint:
    if source in preset_names(key):
        return of_preset(before, key, source)
    return of_file(before, key, source, READERS[key])


def label_fingerprint(paths: layout.DatasetPaths, sources: Sequence[str] | None) -> Fingerprint:
    if sources is None:
        folder = paths.label_files
        return {folder.as_posix(): {"labels": read_labels(folder)}} if folder.is_dir() else {}
    before = stored_before(paths.labels_fingerprint)
    return {source: of_file(before.get(source, {}), "labels", source, read_labels) for source in sources}


def _refuse_outputs(key: str, sources: Iterable[str | None]) -> None:
    for source in filter(None, sources):
        if any(Path(source).resolve().is_relative_to(folder.resolve()) for folder in (layout.RESULTS, layout.CACHE)):
            raise ColdshotError(f"`{key}` is {source}, which a run may overwrite. Copy it to another folder.")


def _halves(new: str | Sequence[str | int] | None) -> Fingerprint:
    if isinstance(new, str):
        new = Preset("new_classes", new).read() if new in preset_names("new_classes") else [new]
    return {} if new is None else {"new_classes": [str(name) for name in new]}


def _shots(fewshot: FewshotParams) -> Fingerprint:
    """What `embed_views` stores. It stays the same while the shots and seeds in use are within the maxima."""
    count = max(fewshot.max_shots, *fewshot.shots) if fewshot.shots else 0
    return {"shots": count, "seeds": sorted({*range(fewshot.max_seeds), *fewshot.seeds})}


def _wordnet(source: str | None) -> Fingerprint:
    if source is None:
        return {"source": None, "wordnet": hash_file(SHIPPED)}
    return of_file(
        stored_before(layout.WORDNET_FINGERPRINT), "wordnet", source, lambda at: hash_database(find_database(at))
    )


def template_fingerprint(before: Fingerprint, templates: str | list[str], dataset: str) -> Fingerprint:
    if isinstance(templates, list):
        return {"templates": check_templates(templates, "the list in params.yaml")}
    if templates in SETS:
        return {"templates": read_templates(SETS[templates])}
    if templates in preset_names("templates"):
        return of_preset(before, "templates", templates)
    file, key = split_key(templates)
    return of_file(before, "templates", templates, lambda at: read_templates(at, key, dataset), file)


def _model(model: ModelParams) -> Fingerprint:
    revision = pinned_revision(model.name, model.revision)
    source = {"name": model.name, "revision": revision}
    kept = (
        None
        if is_here(model.name, revision)
        else kept_if_same(stored_before(layout.MODEL_FINGERPRINT), model.name, source)
    )
    return kept or Checkpoint.resolve(model.name, revision).to_json()
