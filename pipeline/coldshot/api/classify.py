"""`coldshot classify`: from a path to a table."""

import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow.compute as pc

from coldshot.api import fitting
from coldshot.api.batch import Batch
from coldshot.api.classifier import Classifier
from coldshot.api.examples import example_batch
from coldshot.api.out_file import check_out, write_out
from coldshot.api.sorting import check_folder, sort_images, with_givers
from coldshot.console import say
from coldshot.dataset.classes import UnlistedLabelsError, say_classes
from coldshot.errors import ColdshotError
from coldshot.sources.opening import Origin
from coldshot.sources.source import Choices
from coldshot.userfiles.class_list import typed_names
from coldshot.userfiles.spreadsheet import write_rows


class Destinations(NamedTuple):
    """Without a file for the table or a folder to sort the images into, the table is printed."""

    out: Path | None
    sort: Path | None
    link: bool


def classify_source(
    source: str,
    classes: str | None,
    destinations: Destinations,
    model: str | None,
    saved: Path | None,
    transductive: bool | None,
    detail: bool | None,
    choices: Choices,
    options: Mapping[str, Any],
) -> None:
    """With examples, the `choices` of folders and label files are about those. `labelled` is always about `source`.

    Unless `transductive` says otherwise, a saved classifier is applied as it is, and a new one learns from the images.
    """
    out, folder, link = destinations
    if out:
        check_out(out)
    if folder:
        check_folder(folder, source)
    elif link:
        raise ColdshotError("--link says how to sort the images, so it needs --sort.")
    transductive = not saved if transductive is None else transductive
    listed, examples = (classes and typed_names(classes)) or classes, options.get("examples")
    origin = Origin(source, choices if examples in (None, source) else Choices(choices.labelled))
    images = Batch.of_source(origin, needs_labels=not (classes or saved or examples))
    if saved:
        classifier = Classifier.load(saved, model=model, detail=detail)
    else:
        classifier = _fitted(images, listed, choices._replace(labelled=True), model=model, detail=detail, **options)
    table, hashes = classifier.label(images, transductive)
    method, unsure = classifier.method_for(transductive), pc.sum(table["low_confidence"])
    if folder:
        say(
            sort_images(
                folder, with_givers(table, hashes, method, dict.fromkeys(hashes, "examples")), images.read, link
            )
        )
    if out:
        write_out(out, table)
    elif not folder:
        sys.stdout.reconfigure(encoding="utf-8", newline="")  # type: ignore[union-attr]
        write_rows(sys.stdout, table)
    say(f"{len(table)} images labelled by {method}, {unsure} worth a look by eye{f': see {out}' * bool(out)}")


def _fitted(
    images: Batch,
    classes: fitting.Classes,
    choices: Choices,
    examples: str | None = None,
    examples_split: str | None = None,
    numbered_from: int | None = None,
    **options: Any,
) -> Classifier:
    shots = example_batch(examples, examples_split, choices)
    try:
        table = fitting.class_table(classes, [images, shots] if classes else [shots or images], numbered_from)
    except UnlistedLabelsError:
        table = fitting.class_table(classes, [shots], numbered_from)
        say("The images' folders or labels are not those of the classes, so they are not used.")
    if classes:  # else the layout has named them
        say_classes(table)
    return Classifier.fit_to(table, shots, images, **options)
