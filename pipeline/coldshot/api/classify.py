"""`coldshot classify`: from a path to a table."""

import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pyarrow.compute as pc

from coldshot.api import fitting
from coldshot.api.batch import Batch
from coldshot.api.classifier import Classifier
from coldshot.api.examples import example_batch
from coldshot.api.out_file import check_out, write_out
from coldshot.console import say
from coldshot.dataset.classes import say_classes
from coldshot.errors import ColdshotError
from coldshot.userfiles.class_list import typed_names
from coldshot.userfiles.spreadsheet import write_rows


def classify_source(
    source: str,
    classes: str | None,
    out: Path | None,
    model: str | None,
    saved: Path | None,
    transductive: bool,
    options: Mapping[str, Any],
) -> None:
    if out:
        check_out(out)
    if transductive and "examples" in options:
        raise ColdshotError("--transductive learns from unlabelled images alone. Leave out it or --examples.")
    listed = (classes and typed_names(classes)) or classes
    images = Batch.of_source(source)
    classifier = Classifier.load(saved, model=model) if saved else _fitted(images, listed, model=model, **options)
    table = classifier.label(images, transductive)
    if out:
        write_out(out, table)
    else:
        sys.stdout.reconfigure(encoding="utf-8", newline="")  # type: ignore[union-attr]
        write_rows(sys.stdout, table)
    method, unsure = "transductive" if transductive else classifier.method, pc.sum(table["low_confidence"])
    say(f"{len(table)} images labelled by {method}, {unsure} worth a look by eye{f': see {out}' * bool(out)}")


def _fitted(
    images: Batch,
    classes: fitting.Classes,
    examples: str | None = None,
    examples_split: str | None = None,
    **options: Any,
) -> Classifier:
    shots = example_batch(examples, examples_split)
    table = fitting.class_table(classes, [shots or (None if classes else images)])
    if classes:
        try:
            table = fitting.class_table(classes, [images, shots])
        except ColdshotError:
            say("The images' folders or labels are not those of the classes, so they are not used.")
    say_classes(table)
    return Classifier.fit_to(table, shots, **options)
