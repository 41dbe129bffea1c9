"""Fitting zero_shot or few_shot without a project, with the defaults of params.yaml."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path

import numpy as np
import pyarrow as pa

from coldshot.api.batch import Batch
from coldshot.api.encoder import check_precision
from coldshot.classifier.saved import Saved
from coldshot.config.params import Params, load_params
from coldshot.config.views import View, training_views
from coldshot.console import say
from coldshot.dataset.classes import build_classes
from coldshot.dataset.manifest import label_table
from coldshot.encoders.checkpoint import Checkpoint
from coldshot.encoders.pooled import PooledModel
from coldshot.errors import ColdshotError, some
from coldshot.files import tidy
from coldshot.methods.arrays import Floats, Indices, ensemble
from coldshot.methods.recommended.few_shot import Examples
from coldshot.methods.recommended.texts import Texts
from coldshot.methods.vdt.descriptions import sentence_ensemble
from coldshot.project import layout
from coldshot.project.fingerprints.inputs import content_fingerprint, template_fingerprint
from coldshot.project.release import project_files
from coldshot.sources.pictures import PathLike, Picture
from coldshot.sources.splits import split_kind
from coldshot.steps.described import sentence_members
from coldshot.steps.stored import prompt_members
from coldshot.text.prompts import build_prompts
from coldshot.text.sentences import SENTENCES, by_class, sentence_rows
from coldshot.text.wordnet.namesakes import distinct_names
from coldshot.text.wordnet.nouns import Nouns
from coldshot.userfiles.class_file import ListedClass

# With more classes, 80 templates would take a CPU minutes before the first image.
MOST_CLASSES_FOR_GENERAL = 50

Classes = PathLike | Iterable[str] | None
Labelled = PathLike | Mapping[str, Iterable[Picture]] | None


@cache
def defaults() -> Params:
    return load_params(project_files() / layout.PARAMS)


def example_batch(examples: Labelled) -> Batch | None:
    """Of a dataset with splits, only the train split."""
    if isinstance(examples, Mapping):
        by_label = {label: Batch.of_pictures(images) for label, images in examples.items()}
        entries = [entry._replace(label=label) for label, batch in by_label.items() for entry in batch.entries]
        owners = {entry.sha256: batch for batch in by_label.values() for entry in batch.entries}
        return Batch(entries, lambda wanted: (found for s in wanted for found in owners[s].read([s])), {}, strict=True)
    if examples is None:
        return None
    batch = Batch.of_source(os.fspath(examples))
    labelled = [entry for entry in batch.entries if entry.label is not None]
    if not labelled:
        raise ColdshotError(f"The examples in {examples} have no labels. Put them in a folder for each class.")
    return batch._replace(entries=[entry for entry in labelled if split_kind(entry.split) == "train"] or labelled)


def class_table(classes: Classes, batches: Iterable[Batch | None]) -> pa.Table:
    """The classes, joined with the labels of some images."""
    listed: list[ListedClass] | None = None
    if isinstance(classes, str | os.PathLike):
        listed = content_fingerprint({}, "classes", os.fspath(classes))["classes"]
    elif classes is not None and not (listed := [ListedClass(name=tidy(name)) for name in classes if tidy(name)]):
        raise ColdshotError("The list of classes is empty.")
    labels, names = set[str](), dict[str, str]()
    for batch in filter(None, batches):
        labels |= {entry.label for entry in batch.entries if entry.label is not None}
        names |= batch.label_names
    if listed is None and not (labels or names):
        raise ColdshotError("The images have no labels, so give the classes: a file with one name a line.")
    return build_classes(label_table(labels, names), listed)


def fit(
    classes: pa.Table,
    examples: Batch | None,
    model: PathLike | None,
    pooled: Callable[[Checkpoint, str], PooledModel],
    *,
    templates: PathLike | Sequence[str] | None = None,
    descriptions: PathLike | None = None,
    domain: str | None = None,
    background: Sequence[str] = (),
    precision: str | None = None,
) -> tuple[Saved, PooledModel]:
    """`pooled` makes the model from a checkpoint and a precision. Every file is read before the model is fetched."""
    params, ids = defaults(), classes["id"].to_pylist()
    templates = templates or ("general" if len(ids) <= MOST_CLASSES_FOR_GENERAL else "small")
    own, contexts = (_templates(source) for source in (templates, params.prompts.contexts or templates))
    names = distinct_names(classes, {}, lambda: Nouns.load({"source": None}))
    prompts = build_prompts(names, own, contexts, domain, background := list(map(tidy, background)))
    prompts = prompts.filter(prompts["method"].to_numpy() != "bare")
    sentences = _sentences(descriptions, classes, own[0] if len(own) == 1 else params.vdt.template)
    precision = check_precision(precision or params.model.precision)
    checkpoint = resolve(model or params.model.name)
    encoder = pooled(checkpoint, precision)

    texts = [*prompts["text"].to_pylist(), *sentences["text"].to_pylist()]
    done, places = encoder.texts(texts), {text: row for row, text in enumerate(dict.fromkeys(texts))}
    say(f"texts: {done.work}")
    vectors, rows = done.block.vectors, np.array([places[text] for text in texts])
    members, described = prompt_members(prompts, rows[: len(prompts)]), []
    if len(sentences):
        sentence_places = sentence_members(sentences, rows[len(prompts) :], len(ids))
        described.append(sentence_ensemble(vectors, sentence_places, ensemble(vectors, members["templates"])))
    side = Texts.of(vectors, members, described, done.block.logits.scale)
    shots = [Examples.of(*_shots(examples, encoder, ids))] if examples and examples.entries else []
    saved = Saved(
        "few_shot" if shots else "zero_shot",
        checkpoint.to_json(),
        checkpoint.identity,
        precision,
        ids,
        classes["name"].to_pylist(),
        background,
        [View.RAW.value, *params.confidence.views * bool(shots)],
        params.confidence.threshold,
        None,
        side,
        side.head(shots),
    )
    return saved, encoder


def resolve(model: PathLike) -> Checkpoint:
    """A folder gets its absolute path, so that a saved classifier finds it from anywhere."""
    folder = Path(model).expanduser()
    return Checkpoint.resolve(str(folder.absolute()) if folder.is_dir() else os.fspath(model))


def own_labels(examples: Batch, ids: Sequence[str]) -> dict[str, int]:
    """Each example's class, by its hash. One with two labels has none."""
    places, found = {class_id: index for index, class_id in enumerate(ids)}, defaultdict(set)
    for entry in examples.entries:
        found[entry.sha256].add(places[entry.label or ""])
    return {sha256: min(labels) for sha256, labels in found.items() if sha256 and len(labels) == 1}


def _templates(source: PathLike | Sequence[str]) -> list[str]:
    given = os.fspath(source) if isinstance(source, str | os.PathLike) else list(source)
    return list(template_fingerprint({}, given, "")["templates"])


def _sentences(source: PathLike | None, classes: pa.Table, template: str) -> pa.Table:
    if source is None:
        return SENTENCES.empty_table()
    file = content_fingerprint({}, "descriptions", os.fspath(source))["descriptions"]
    rows = sentence_rows("file", file["form"], by_class("file", file, classes), classes["name"].to_pylist(), template)
    return pa.Table.from_pylist(list(rows), SENTENCES)


def _shots(examples: Batch, model: PooledModel, ids: Sequence[str]) -> tuple[Floats, Indices]:
    labels = own_labels(examples, ids)
    if twice := [entry.path for entry in examples.entries if entry.sha256 and entry.sha256 not in labels]:
        say(f"These examples have the same bytes as one of another class, and are not used: {some(twice)}")
    usable = examples._replace(entries=[entry for entry in examples.entries if entry.sha256 in labels or entry.problem])
    if not labels:
        raise ColdshotError("None of the examples can be used.")
    encoded = usable.encode(model, training_views(defaults().fewshot.views))
    classes = np.empty(encoded.views.shape[1], np.intp)
    classes[encoded.rows] = [labels[entry.sha256 or ""] for entry in encoded.entries]
    return encoded.views.swapaxes(0, 1), classes
