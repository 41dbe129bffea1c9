"""A fingerprint of all that the stages read from outside the pipeline: params, users' files, the model and the code.

A class list or a set of templates is small, so its fingerprint is its parsed content. Saving the file another way
then reruns nothing, a fault in it shows before any long work, and a teammate needs no copy of it.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

from coldshot.config.params import DatasetParams, FewshotParams, Params
from coldshot.encoders.checkpoint import Checkpoint, is_here, pinned_revision
from coldshot.errors import ColdshotError
from coldshot.files import write_json
from coldshot.hashing import hash_file
from coldshot.project import layout
from coldshot.project.fingerprints.code import code_fingerprint, params_read
from coldshot.project.fingerprints.images import image_fingerprint
from coldshot.project.fingerprints.sources import (
    Fingerprint,
    content_fingerprint,
    kept_if_same,
    label_fingerprint,
    of_file,
    stored_before,
    template_fingerprint,
)
from coldshot.project.own_methods import own_method_hashes
from coldshot.project.release import stage_files
from coldshot.sources.pixels.version import DECODER_VERSION
from coldshot.sources.source import Choices
from coldshot.text.presets.catalog import Preset, preset_names
from coldshot.text.wordnet.location import SHIPPED, find_database, hash_database

FOR_MANIFEST = {"split", "calibration_split", "holdout", "holdout_seed", "labelled"}
# These enter a fingerprint only where they are set, so that one from before they existed stays as it is.
FOR_LAYOUT, FOR_NUMBERS = {"folders", "metadata", "label_column"}, {"numbered_from"}

# Each makes one file's fingerprint, from its earlier one.
Makers = dict[Path, Callable[[Any], Any]]


def write_fingerprints(params: Params) -> None:
    for name, dataset in params.datasets.items():
        try:
            _refuse_outputs(dataset)
            _write(dataset_fingerprints(params, name))
        except ColdshotError as error:
            raise ColdshotError(f"datasets.{name}: {error}") from None
    _write(project_fingerprints(params))
    for name, stage in stage_files().items():
        if name != "inputs":
            write_json(layout.CODE_FINGERPRINTS / f"{name}.json", code_fingerprint(stage))


def _write(makers: Makers) -> None:
    for path, make in makers.items():
        write_json(path, make(stored_before(path)))


def dataset_fingerprints(params: Params, name: str, project: Path = Path(), quick: bool = False) -> Makers:
    """If `quick`, the images are taken to be unchanged while their path is."""
    paths, dataset, prompts = layout.DatasetPaths(name), params.datasets[name], params.prompts
    decoder: Fingerprint = {}

    def content(key: str, source: str | None, before: Fingerprint) -> Fingerprint:
        return content_fingerprint(before, key, source, project) if source else {}

    def with_those_set(found: Fingerprint, keys: set[str]) -> Fingerprint:
        others = {key: value for key, value in found.items() if key not in keys}
        return others | dataset.model_dump(include=keys, exclude_none=True)

    def hints(before: Fingerprint) -> Fingerprint:
        contexts: Fingerprint = {"templates": []}
        if prompts.contexts:
            contexts = template_fingerprint(before.get("contexts", {}), prompts.contexts, name, project)
        return {"contexts": contexts, "domain": dataset.domain, "background": dataset.background or []}

    def descriptions(before: Fingerprint) -> Fingerprint:
        earlier, sources = before.get("sets", {}), dataset.description_sets.items()
        sets = {key: content("descriptions", source, earlier.get(key, {})) for key, source in sources}
        return {"domain": dataset.domain, "sets": sets}

    def images(before: Fingerprint) -> Fingerprint:
        found = before | {"source": dataset.images}
        if not quick:
            choices = Choices.of(dataset.model_dump())
            found, at_hand = image_fingerprint(before, dataset.images, choices, project / paths.manifest)
            decoder.update({"decoder": DECODER_VERSION} if at_hand else {})
        return with_those_set(found | dataset.model_dump(include=FOR_MANIFEST), FOR_LAYOUT)

    return {
        paths.classes_fingerprint: lambda before: with_those_set(
            content("classes", dataset.classes, before), FOR_NUMBERS
        ),
        paths.hierarchy_fingerprint: partial(content, "hierarchy", dataset.hierarchy),
        paths.templates_fingerprint: lambda before: template_fingerprint(
            before, dataset.templates or prompts.templates, name, project
        ),
        paths.hints_fingerprint: hints,
        paths.labels_fingerprint: lambda before: label_fingerprint(before, name, dataset.labels, project),
        paths.proportions_fingerprint: lambda _: dataset.model_dump(include={"proportions"}),
        paths.descriptions_fingerprint: descriptions,
        paths.halves_fingerprint: lambda _: _halves(dataset.new_classes),
        paths.images_fingerprint: images,
        # The newest decoder that has had the images at hand, so it comes after them. A machine without them keeps an
        # older decoder's vectors, and this makes the next machine that has them check those.
        paths.decoder_fingerprint: lambda before: before | decoder,
    }


def project_fingerprints(params: Params, project: Path = Path(), quick: bool = False) -> Makers:
    """If `quick`, the model and a user's WordNet are taken to be unchanged while their names are."""

    def wordnet(before: Fingerprint) -> Fingerprint:
        if (source := params.hierarchy.wordnet) is None:
            return {"source": None, "wordnet": hash_file(SHIPPED)}
        if quick:
            return before | {"source": source}
        return of_file(before, "wordnet", source, lambda at: hash_database(find_database(at)))

    def model(before: Fingerprint) -> Fingerprint:
        name, revision = params.model.name, pinned_revision(params.model.name, params.model.revision)
        source = {"name": name, "revision": revision}
        if quick:
            return before | source
        kept = None if is_here(name, revision) else kept_if_same(before, name, source)
        return kept or Checkpoint.resolve(name, revision).to_json()

    def keys_read(stage: Path, _: Fingerprint) -> Fingerprint:
        sections: Fingerprint = defaultdict(dict)
        for section, key in (key.split(".") for key in params_read(stage)):
            sections[section][key] = getattr(getattr(params, section), key)
        return sections

    stages = {name: stage for name, stage in stage_files().items() if params_read(stage)}
    return {
        layout.PARAMS_FINGERPRINTS / f"{name}.json": partial(keys_read, stage) for name, stage in stages.items()
    } | {
        layout.DATASETS_FINGERPRINT: lambda _: list(params.datasets),
        layout.SHOTS_FINGERPRINT: lambda _: _shots(params.fewshot),
        layout.TRAIN_FINGERPRINT: lambda _: {"max_train": params.fewshot.max_train} if params.fewshot.shots else {},
        layout.METHODS_FINGERPRINT: lambda _: {"files": own_method_hashes(project), "params": params.methods},
        layout.WORDNET_FINGERPRINT: wordnet,
        layout.MODEL_FINGERPRINT: model,
    }


def _refuse_outputs(dataset: DatasetParams) -> None:
    named = [("classes", dataset.classes), ("hierarchy", dataset.hierarchy)]
    named += [*product(["descriptions"], dataset.description_sets.values()), *product(["labels"], dataset.labels or ())]
    for key, source in named:
        if source and any(
            Path(source).resolve().is_relative_to(out.resolve()) for out in (layout.RESULTS, layout.CACHE)
        ):
            raise ColdshotError(f"`{key}` is {source}, which a run may overwrite. Copy it to another folder.")


def _halves(new: str | Sequence[str | int] | None) -> Fingerprint:
    if isinstance(new, str):
        new = Preset("new_classes", new).read() if new in preset_names("new_classes") else [new]
    return {} if new is None else {"new_classes": [str(name) for name in new]}


def _shots(fewshot: FewshotParams) -> Fingerprint:
    """What `embed_views` stores. It stays the same while the shots and seeds in use are within the maxima."""
    count = max(fewshot.max_shots, *fewshot.shots) if fewshot.shots else 0
    return {"shots": count, "seeds": sorted({*range(fewshot.max_seeds), *fewshot.seeds})}
