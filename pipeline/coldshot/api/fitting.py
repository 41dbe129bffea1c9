"""The classes and the text side of a classifier, without a project."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa

from coldshot.api.batch import Batch
from coldshot.classifier.alike import warn_of_names_that_read_alike
from coldshot.classifier.prompts import Prompts, Sentences, TextVectors, text_side
from coldshot.config.params import Params
from coldshot.console import say
from coldshot.dataset.classes import build_classes
from coldshot.dataset.manifest import label_table
from coldshot.encoders.checkpoint import Checkpoint
from coldshot.encoders.pooled import PooledModel
from coldshot.errors import ColdshotError
from coldshot.files import tidy
from coldshot.methods.recommended.zero_shot import Texts
from coldshot.project.fingerprints.sources import content_fingerprint, template_fingerprint
from coldshot.sources.pictures import PathLike
from coldshot.text.prompts import build_prompts
from coldshot.text.sentences import SENTENCES, by_class, sentence_rows, sentence_template
from coldshot.text.templates import template_sets_of
from coldshot.text.wordnet.namesakes import distinct_names
from coldshot.text.wordnet.nouns import Nouns
from coldshot.userfiles.class_file import ListedClass

Classes = PathLike | Iterable[str] | None


def class_table(classes: Classes, batches: Iterable[Batch | None], numbered_from: int | None = None) -> pa.Table:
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
    return build_classes(label_table(labels, names), listed, numbered_from)


def texts_to_encode(
    classes: pa.Table,
    params: Params,
    templates: PathLike | Sequence[str] | None,
    descriptions: PathLike | None,
    domain: str | None,
    background: Sequence[str],
) -> tuple[pa.Table, pa.Table]:
    """The prompts and the sentences, as the stages `prompts` and `describe` make them."""

    def first_set(source: Any) -> list[str]:
        given = os.fspath(source) if isinstance(source, str | os.PathLike) else list(source)
        return template_sets_of(template_fingerprint({}, given, ""), len(classes))["templates"]

    own, names = (
        first_set(templates or params.prompts.templates),
        distinct_names(classes, {}, lambda: Nouns.load({"source": None})),
    )
    prompts = build_prompts(names, {"templates": own}, first_set(params.prompts.contexts), domain, background)
    rows: Iterable[dict[str, object]] = ()
    if descriptions:
        file = content_fingerprint({}, "descriptions", os.fspath(descriptions))["descriptions"]
        described, template = by_class("file", file, classes), sentence_template(own, params.vdt.template)
        rows = sentence_rows("file", file["form"], described, classes["name"].to_pylist(), template)
    return prompts.filter(prompts["method"].to_numpy() != "bare"), pa.Table.from_pylist(list(rows), SENTENCES)


def encode_text_side(model: PooledModel, prompts: pa.Table, sentences: pa.Table, names: Sequence[str]) -> Texts:
    texts = list(dict.fromkeys([*prompts["text"].to_pylist(), *sentences["text"].to_pylist()]))
    done = model.texts(texts)
    say(f"texts: {done.work}")
    stored = TextVectors(texts, done.block.vectors, done.block.logits.scale)
    arranged = Prompts(prompts, stored)
    warn_of_names_that_read_alike(arranged, names)
    return text_side(arranged, Sentences(sentences, stored, arranged))


def resolve(model: PathLike) -> Checkpoint:
    """A folder gets its absolute path, so that a saved classifier finds it from anywhere."""
    folder = Path(model).expanduser()
    return Checkpoint.resolve(str(folder.absolute()) if folder.is_dir() else os.fspath(model))
