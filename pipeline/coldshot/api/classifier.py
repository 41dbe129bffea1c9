"""`coldshot.Classifier`: the recommended classifiers for a script, through the same pool as the pipeline."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal, Self

import numpy as np
import pyarrow as pa

from coldshot.api import fitting
from coldshot.api.batch import Batch, Encoded
from coldshot.api.encoder import pooled_model
from coldshot.api.vectors import Vectors
from coldshot.classifier import score_table as rankings
from coldshot.classifier.decisions import NOT_GIVEN, Answer, prediction_table
from coldshot.classifier.saved import Saved
from coldshot.encoders.checkpoint import Checkpoint
from coldshot.encoders.pooled import PooledModel
from coldshot.errors import ColdshotError
from coldshot.methods.recommended.posterior import judge
from coldshot.methods.recommended.transductive import fit_transductive, sample_size
from coldshot.sources.pictures import PathLike, Picture
from coldshot.sources.source import Entry
from coldshot.steps.stored import SCORES_AT_ONCE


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


class Classifier:
    """Make one with `fit` or `load`, or from a project's dataset."""

    def __init__(self, saved: Saved, model: PooledModel | None = None, own: Mapping[str, int] | None = None) -> None:
        self._saved, self._own = saved, own or {}
        self._model = model or pooled_model(Checkpoint.from_json(saved.checkpoint), saved.precision)
        self.method, self.classes = saved.method, dict(zip(saved.ids, saved.names, strict=True))

    @classmethod
    def fit(
        cls,
        classes: fitting.Classes = None,
        *,
        examples: fitting.Labelled = None,
        model: PathLike | None = None,
        templates: PathLike | Sequence[str] | None = None,
        descriptions: PathLike | None = None,
        domain: str | None = None,
        background: Sequence[str] = (),
        precision: Literal["fast", "exact"] | None = None,
        device: str | None = None,
        pool: PathLike | None = None,
    ) -> Self:
        """zero_shot, or with `examples` few_shot.

        `classes` is a list of names, a class file or a preset. `examples` is a labelled dataset, or a list of images
        for each class. The rest are as in params.yaml, and as for `Encoder`.
        """
        shots = fitting.example_batch(examples)
        saved, encoder = fitting.fit(
            fitting.class_table(classes, [shots]),
            shots,
            model,
            partial(pooled_model, device=device, pool=pool),
            templates=templates,
            descriptions=descriptions,
            domain=domain,
            background=[background] if isinstance(background, str) else background,
            precision=precision,
        )
        return cls(saved, encoder, fitting.own_labels(shots, saved.ids) if shots else None)

    @classmethod
    def load(
        cls, path: PathLike, *, model: PathLike | None = None, device: str | None = None, pool: PathLike | None = None
    ) -> Self:
        """`model` says where this machine has the classifier's model. Any other model is refused."""
        saved = Saved.read(Path(path))
        checkpoint = Checkpoint.from_json(saved.checkpoint)
        if model and os.fspath(model) != checkpoint.name:
            checkpoint = fitting.resolve(model)
        elif not checkpoint.commit and Path(checkpoint.name).is_dir():
            checkpoint = fitting.resolve(checkpoint.name)
        _require_model(saved, checkpoint.identity, f"the files of {checkpoint.name} are those")
        return cls(saved, pooled_model(checkpoint, saved.precision, device, pool))

    def save(self, path: PathLike) -> None:
        self._saved.write(Path(path))

    def predict(self, images: Iterable[Picture], transductive: bool = False) -> list[Prediction]:
        """For each path or PIL image, in order. One that does not decode is an error."""
        batch = Batch.of_pictures(images)
        return _predictions(self.label(batch, transductive)) if batch.entries else []

    def predict_dataset(self, source: PathLike, transductive: bool = False) -> pa.Table:
        """The table of `coldshot classify`, for a folder or any other dataset. Bad files are named and left out."""
        return self.label(Batch.of_source(os.fspath(source)), transductive)

    def predict_vectors(self, vectors: Vectors) -> list[Prediction]:
        """For a project's stored images, with no model. They are one view, so the confidence is not calibrated."""
        _require_model(self._saved, vectors.model, "these vectors are those")
        paths = vectors.index["path" if "path" in vectors.index.column_names else "key"].to_pylist()
        encoded = Encoded([Entry(path, None) for path in paths], np.arange(len(paths)), vectors.array[None])
        return _predictions(self._table(encoded, self._saved._replace(calibration=None))) if paths else []

    def label(self, batch: Batch, transductive: bool) -> pa.Table:
        saved = self._saved
        if transductive and saved.method == "few_shot":
            raise ColdshotError("transductive learns from unlabelled images alone. Use it without examples.")
        encoded = batch.encode(self._model, saved.views)
        if transductive:
            step = -(-encoded.views.shape[1] // sample_size(len(saved.ids)))
            head = fit_transductive(*saved.texts.see(encoded.views[0, ::step]), saved.texts.mixture.classes)
            saved = saved._replace(head=head, calibration=None)
        return self._table(encoded, saved)

    def _table(self, encoded: Encoded, saved: Saved) -> pa.Table:
        step, parts = max(1, SCORES_AT_ONCE // len(saved.ids)), []
        for start in range(0, encoded.views.shape[1], step):
            views = [saved.texts.see(view[start : start + step]) for view in encoded.views]
            parts.append(judge(saved.head, views, *saved.texts.background_lead(views[0].images), rankings.PLACES))
        answer = Answer(rankings.join([part[0] for part in parts]), rankings.join([part[1] for part in parts]))
        return prediction_table(
            answer.take(encoded.rows),
            pa.array([entry.path for entry in encoded.entries]),
            pa.array([e.label if e.label in self.classes else None for e in encoded.entries], pa.string()),
            np.array([self._own.get(entry.sha256 or "", NOT_GIVEN) for entry in encoded.entries]),
            classes=pa.table({"id": saved.ids, "name": saved.names}),
            background=saved.background,
            calibration=saved.calibration,
            threshold=saved.threshold,
        )


def _require_model(saved: Saved, identity: str, whose: str) -> None:
    if identity != saved.model:
        raise ColdshotError(
            f"This classifier was fitted with {saved.checkpoint['name']}, and {whose} of another model."
        )


def _predictions(table: pa.Table) -> list[Prediction]:
    return [
        Prediction(
            **{field: row.get(field) for field in Prediction.__annotations__ if field != "top5"},
            top5=tuple(key for place in range(rankings.PLACES) if (key := row[f"top{place + 1}"]) is not None),
        )
        for row in table.to_pylist()
    ]
