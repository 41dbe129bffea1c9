"""The labelled images that `classify --examples` and `Classifier.fit` learn from."""

import os
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from coldshot.api.batch import Batch
from coldshot.classifier.shots import DrawnShots, Shots
from coldshot.config.params import FewshotParams
from coldshot.config.views import training_views
from coldshot.console import say
from coldshot.dataset.shots import draw_shots, one_label_each
from coldshot.encoders.pooled import PooledModel
from coldshot.errors import ColdshotError, some
from coldshot.methods.examples import Examples
from coldshot.sources.opening import Origin
from coldshot.sources.pictures import PathLike, Picture
from coldshot.sources.source import Choices
from coldshot.sources.splits import split_kind, split_word

Labelled = PathLike | Mapping[str, Iterable[Picture]] | None


def example_batch(examples: Labelled, split: str | None, choices: Choices) -> Batch | None:
    """Of a dataset with splits, the one asked for or else `train`, less any image that is held out in another."""
    if isinstance(examples, Mapping):
        by_label = {label: Batch.of_pictures(images) for label, images in examples.items()}
        entries = [entry._replace(label=label) for label, batch in by_label.items() for entry in batch.entries]
        owners = {entry.sha256: batch for batch in by_label.values() for entry in batch.entries}
        return Batch(entries, lambda wanted: (found for s in wanted for found in owners[s].read([s])), {}, strict=True)
    if examples is None:
        return None
    batch = Batch.of_source(Origin(os.fspath(examples), choices), needs_labels=True, split=split)
    if not (labelled := [entry for entry in batch.entries if entry.label is not None]):
        raise ColdshotError(f"The examples in {examples} have no labels. Put them in a folder for each class.")
    if split:
        chosen = [entry for entry in labelled if entry.split == split]
    else:
        kind = "train" if any(split_kind(entry.split) == "train" for entry in labelled) else None
        held_out = {e.sha256 for e in batch.entries if split_word(e.split)[0] not in (None, "train")} - {None}
        chosen = [entry for entry in labelled if split_kind(entry.split) == kind and entry.sha256 not in held_out]
    if not chosen:
        raise ColdshotError(
            f"The examples in {examples} have no labelled {split or 'train'} split, only "
            f"{some(sorted({entry.split for entry in labelled}))}. Learning from a split spoils its scores, "
            "so to use one, name it with --examples-split."
        )
    return batch._replace(entries=chosen)


def sole_labels(examples: Batch) -> dict[str, str]:
    return one_label_each((entry.sha256, entry.label) for entry in examples.entries)


def encode_examples(
    examples: Batch, model: PooledModel, ids: Sequence[str], params: FewshotParams, detail: bool
) -> Examples | None:
    """All of them, in the order in which a project draws its shots, so that both fit the same classifier."""
    labels = sole_labels(examples)
    if twice := [entry.path for entry in examples.entries if entry.sha256 and entry.sha256 not in labels]:
        say(f"These examples have the same bytes as one of another class, and are not used: {some(twice)}")
    if not labels:
        raise ColdshotError("None of the examples can be used.")
    usable = examples._replace(entries=[entry for entry in examples.entries if entry.sha256 in labels or entry.problem])
    images = usable.encode(model, training_views(params.views), detail).images
    drawn = draw_shots({sha256: labels[sha256] for sha256 in images.hashes}, (), len(labels), params.seeds[:1])
    shots = Shots(params, np.zeros(len(ids), bool), DrawnShots(images, drawn, ids))
    return shots.examples(shots.first_run("")._replace(shots=len(labels)))
