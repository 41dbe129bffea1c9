"""`coldshot.Classifier`: the recommended classifiers for a script, through the same pool as the pipeline."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike

from coldshot.api import fitting
from coldshot.api.batch import Batch, Encoded, takes_detail
from coldshot.api.encoder import PoolChoice, check_precision, pooled_model
from coldshot.api.examples import Labelled, encode_examples, example_batch, sole_labels
from coldshot.api.vectors import Vectors, checked_array
from coldshot.classifier.decisions import NOT_GIVEN, Decisions
from coldshot.classifier.in_memory import images_of
from coldshot.classifier.recommended import apply, fit
from coldshot.classifier.saved import Saved, Setup
from coldshot.config.params import default_params
from coldshot.config.views import labelling_views
from coldshot.dataset.classes import check_class_count
from coldshot.encoders.checkpoint import Checkpoint
from coldshot.encoders.pooled import PooledModel
from coldshot.errors import ColdshotError
from coldshot.files import tidy
from coldshot.methods.examples import Examples
from coldshot.methods.ranking import PLACES
from coldshot.methods.recommended.head import Head
from coldshot.methods.table import recommended_method, row_of
from coldshot.sources.opening import Origin
from coldshot.sources.pictures import PathLike, Picture
from coldshot.sources.source import Choices, Entry


@dataclass(frozen=True)
class Prediction:
    """One row of predictions.csv. `accepted` and `label_set` need a calibrated classifier."""

    path: str
    prediction: str
    prediction_name: str
    confidence: float
    low_confidence: bool
    top5: tuple[str, ...]
    unlisted: float
    background: str | None
    accepted: bool | None
    label_set: str | None
    stray: bool = False


class Classifier:
    """Make one with `fit` or `load`, or from a project's dataset. Threads may share one."""

    def __init__(
        self,
        saved: Saved,
        model: PooledModel | None = None,
        own: Mapping[str, str] | None = None,
        shots: Examples | None = None,
        detail: bool | None = None,
    ) -> None:
        """`own` holds the class ids of the images that it has learnt from, by hash. Those labels win.

        The `shots` and `detail` are for fitting it again, with the images that it is to label.
        """
        self._saved, self._own, setup = saved, own or {}, saved.setup
        self._shots, self._detail = shots, detail
        self._model = model or pooled_model(Checkpoint.from_json(setup.checkpoint), setup.precision)
        self.method, self.classes = saved.method, dict(zip(setup.ids, setup.names, strict=True))

    @classmethod
    def fit(
        cls,
        classes: fitting.Classes = None,
        *,
        examples: Labelled = None,
        examples_split: str | None = None,
        folders: str | None = None,
        metadata: str | None = None,
        label_column: str | None = None,
        numbered_from: int | None = None,
        **options: Any,
    ) -> Self:
        """zero_shot, or with `examples` few_shot.

        `classes` is a list of names, a class file or a preset. `examples` is a labelled dataset, or a list of images
        for each class. The next keywords say how to read that dataset, as in params.yaml.
        The `options` are those of `fit_to`.
        """
        shots = example_batch(examples, examples_split, Choices(True, folders, metadata, label_column))
        return cls.fit_to(fitting.class_table(classes, [shots], numbered_from), shots, **options)

    @classmethod
    def fit_to(
        cls,
        classes: pa.Table,
        examples: Batch | None,
        images: Batch | None = None,
        *,
        model: PathLike | None = None,
        templates: PathLike | Sequence[str] | None = None,
        descriptions: PathLike | None = None,
        domain: str | None = None,
        background: Sequence[str] = (),
        views: Sequence[str] | None = None,
        precision: Literal["fast", "exact"] | None = None,
        detail: bool | None = None,
        device: str | None = None,
        pool: PoolChoice = None,
    ) -> Self:
        """The keywords are as in params.yaml, and as for `Encoder`. Every file is read before the model is fetched.

        Without examples, further `views` change only the confidence and double the time, so by default there are none.
        By default it learns from `detail`, unless the pool has the examples, or the `images` to label, without it.
        """
        examples = examples if examples and examples.entries else None
        asked = {"confidence": {"views": list(views)}} if views is not None else {}
        params, background = (
            default_params(asked),
            [*map(tidy, [background] if isinstance(background, str) else background)],
        )
        check_class_count(classes["name"].to_pylist(), background)
        tables = fitting.texts_to_encode(classes, params, templates, descriptions, domain, background)
        tier = check_precision(precision or params.model.precision)
        checkpoint = fitting.resolve(model or params.model.name)
        encoder, ids = pooled_model(checkpoint, tier, device, pool), classes["id"].to_pylist()
        texts = fitting.encode_text_side(encoder, *tables, classes["name"].to_pylist())
        seen = labelling_views(params.confidence.views if examples or views else ())
        setup = Setup(
            checkpoint.to_json(), checkpoint.identity, tier, ids, classes["name"].to_pylist(), background, seen, texts
        )
        shots = None
        if examples:
            detail = takes_detail(detail, encoder, examples, images)
            shots = encode_examples(examples, encoder, ids, params.fewshot, detail)
        head = fit(method := recommended_method(bool(shots), images=False), texts, shots, None)
        assert head
        saved = Saved(setup, method, head, Decisions(params.confidence.threshold))
        return cls(saved, encoder, examples and sole_labels(examples), shots, detail)

    @classmethod
    def load(
        cls,
        path: PathLike,
        *,
        model: PathLike | None = None,
        detail: bool | None = None,
        device: str | None = None,
        pool: PoolChoice = None,
    ) -> Self:
        """`model` says where this machine has the classifier's model. Any other model is refused.

        `detail` is as for `fit`, and matters only to a classifier that learns from images.
        """
        saved = Saved.read(Path(path))
        checkpoint = Checkpoint.from_json(saved.setup.checkpoint)
        if model and os.fspath(model) != checkpoint.name:
            checkpoint = fitting.resolve(model)
        elif not checkpoint.commit and Path(checkpoint.name).is_dir():
            checkpoint = fitting.resolve(checkpoint.name)
        _require_model(saved, checkpoint.identity, f"the files of {checkpoint.name} are those")
        return cls(saved, pooled_model(checkpoint, saved.setup.precision, device, pool), detail=detail)

    def save(self, path: PathLike) -> None:
        """It replaces no file but an earlier classifier."""
        if os.fspath(path).endswith(("/", os.sep)) or Path(path).is_dir():
            raise ColdshotError(f"{path} is a folder. Name the file to write, such as classifier.safetensors.")
        self._saved.write(Path(path))

    def predict(self, images: Iterable[Picture], transductive: bool = False) -> list[Prediction]:
        """For each image, in any form that `Encoder` takes, in order. One that does not decode is an error.

        Each is answered alone. With `transductive` it learns from them all too, as `coldshot classify` does.
        """
        batch = Batch.of_pictures(images)
        return _predictions(self.label(batch, transductive)[0]) if batch.entries else []

    def predict_dataset(self, source: PathLike, transductive: bool = False, **layout: Any) -> pa.Table:
        """The table of `coldshot classify`, for a folder or any other dataset. Bad files are named and left out.

        The keywords `labelled`, `folders`, `metadata` and `label_column` are as in params.yaml.
        """
        origin = Origin(os.fspath(source), Choices(**layout))
        return self.label(Batch.of_source(origin, needs_labels=False), transductive)[0]

    def predict_vectors(self, vectors: Vectors | ArrayLike) -> list[Prediction]:
        """For a project's stored images, or an array from the same model's `Encoder`. It needs no model.

        They are one view, so the confidence is not calibrated. Where they come without detail, a classifier that has
        learnt from detail answers by what it has learnt from the vectors alone.
        """
        if isinstance(vectors, Vectors):
            _require_model(self._saved, vectors.model, "these vectors are those")
            paths = vectors.index["path" if "path" in vectors.index.column_names else "key"].to_pylist()
            array, detail, blank = vectors.array, vectors.detail, vectors.blank
        else:
            (array, detail), blank = checked_array(vectors, self._saved.setup.texts.listed.shape[1]), None
            paths = [f"row {row}" for row in range(len(array))]
        if not paths:
            return []
        images = images_of(array, detail)
        encoded = Encoded([*map(Entry, paths, images.hashes, strict=True)], images, blank)
        return _predictions(self._table(encoded, self._saved.head, calibrated=False))

    def method_for(self, transductive: bool) -> str:
        """Its own, or the one that learns from the images to label too."""
        if not transductive:
            return self.method
        if row_of(self.method).takes_shots and not self._shots:
            raise ColdshotError(
                f"A saved {self.method} holds none of its examples, so it cannot learn again with these images. "
                "Leave out transductive, or give the examples in its place."
            )
        return recommended_method(bool(self._shots), images=True)

    def label(self, batch: Batch, transductive: bool) -> tuple[pa.Table, list[str]]:
        """The predictions, and the hash of each row's image."""
        method, (setup, _, head, _) = self.method_for(transductive), self._saved
        if transductive:
            detail = takes_detail(self._detail, self._model, batch)
        else:
            detail = head.uses_detail and self._detail is not False
        encoded = batch.encode(self._model, setup.views, detail)
        if transductive:
            head = fit(method, setup.texts, self._shots, encoded.images) or head
        return self._table(encoded, head, calibrated=not transductive), [
            entry.sha256 or "" for entry in encoded.entries
        ]

    def _table(self, encoded: Encoded, head: Head, calibrated: bool) -> pa.Table:
        (entries, images, blank), setup, decisions = encoded, self._saved.setup, self._saved.decisions
        check_class_count(setup.names, setup.background)  # a file of 0.2.0 may have one class
        scores = apply(setup.texts, {"": head}, images).scores("").take(images.rows(entry.sha256 for entry in entries))
        places = {class_id: index for index, class_id in enumerate(setup.ids)}
        return (decisions if calibrated else decisions._replace(calibration=None)).table(
            scores._replace(blank=blank),
            pa.array([entry.path for entry in entries]),
            pa.array([entry.label if entry.label in places else None for entry in entries], pa.string()),
            np.array([places.get(self._own.get(entry.sha256 or "", ""), NOT_GIVEN) for entry in entries]),
            pa.table({"id": setup.ids, "name": setup.names}),
            setup.background,
        )


def _require_model(saved: Saved, identity: str, whose: str) -> None:
    if identity != saved.setup.model:
        raise ColdshotError(
            f"This classifier was fitted with {saved.setup.checkpoint['name']}, and {whose} of another model."
        )


def _predictions(table: pa.Table) -> list[Prediction]:
    return [
        Prediction(
            **{field: row.get(field) for field in Prediction.__annotations__ if field != "top5"},
            top5=tuple(key for place in range(PLACES) if (key := row[f"top{place + 1}"]) is not None),
        )
        for row in table.to_pylist()
    ]
