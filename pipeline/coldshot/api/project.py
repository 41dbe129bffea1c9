"""`coldshot.Project`: what `dvc repro` has stored, opened from Python. It needs no image, model or DVC."""

from pathlib import Path
from typing import Any, Literal

import numpy as np
import pyarrow as pa

from coldshot.api.classifier import Classifier
from coldshot.api.vectors import Vectors
from coldshot.classifier.saved import Saved
from coldshot.config.params import Params, load_params
from coldshot.config.views import View
from coldshot.errors import ColdshotError, some
from coldshot.evaluation.answers import read_answers
from coldshot.files import read_json
from coldshot.methods.table import RECOMMENDED
from coldshot.project import layout
from coldshot.sources.pictures import PathLike
from coldshot.steps.teaching import Lessons
from coldshot.store.outputs.tables import read_table, require
from coldshot.store.outputs.vectors import VectorStore


class Project:
    def __init__(self, folder: PathLike = ".") -> None:
        self._root = Path(folder).expanduser().absolute()
        self._params = load_params(self._root / layout.PARAMS)
        self.datasets = list(self._params.datasets)

    def dataset(self, name: str | None = None) -> "Dataset":
        """The one of that name, or the only one."""
        return Dataset(self._root, self._params.dataset_name(name), self._params)


class Dataset:
    def __init__(self, root: Path, name: str, params: Params) -> None:
        self._root, self._paths, self._params = root, layout.DatasetPaths(name, root), params

    def classes(self) -> pa.Table:
        """`id`, `name` and `wnid`, in the order of `class_index`."""
        return read_table(self._paths.classes)

    def metrics(self) -> dict[str, Any]:
        require(self._paths.metrics)
        return dict(read_json(self._paths.metrics))

    def predictions(self, method: str | None = None) -> pa.Table:
        """A method's, or those of predictions.csv."""
        every, method = read_table(self._paths.all_predictions), method or self.metrics()["predictions_by"]
        if method not in (methods := every["method"].to_numpy()):
            raise ColdshotError(f"{method!r} has not run. These have: {some(dict.fromkeys(methods), 40)}.")
        return every.filter(methods == method).drop_columns("method")

    def images(self, view: str = View.RAW) -> Vectors:
        """A row for each row of predictions.csv, with its `path`, `sha256`, `split` and `label`."""
        store, manifest = VectorStore(self._paths.image_vectors), read_table(self._paths.manifest)
        views = store.index["view"].to_numpy()
        if not len(own := np.flatnonzero(views == view)):
            raise ColdshotError(f"The view {view!r} is not stored. These are: {some(dict.fromkeys(views))}.")
        places = {sha256: row for row, sha256 in enumerate(store.index["sha256"].take(own).to_pylist())}
        rows = np.array([places.get(sha256, -1) for sha256 in manifest["sha256"].to_pylist()])
        kept = manifest["scored"].to_numpy() & (rows >= 0)
        index = manifest.filter(kept).select(["path", "sha256", "split", "label"])
        return Vectors(store.read(own[0], own[-1] + 1)[rows[kept]], index, store.shelf.model, *store.logits)

    def store(self, kind: Literal["prompt", "description", "wordnet", "image", "view"]) -> Vectors:
        """A whole store, with its own index: `text`, or `sha256` and `view`."""
        store = VectorStore(self._paths.image_vectors.with_name(f"{kind}_vectors"))
        return Vectors(store.read(), store.index, store.shelf.model, *store.logits)

    def classifier(self, method: str | None = None) -> Classifier:
        """zero_shot, few_shot or transductive, as the pipeline fits it, with its calibration if it has one."""
        paths, params = self._paths, self._params
        method = method or self.metrics()["predictions_by"]
        if method not in RECOMMENDED:
            raise ColdshotError(f"{method} cannot be saved as a classifier. Choose one of {', '.join(RECOMMENDED)}.")
        lessons, answers = Lessons(paths, params.fewshot), read_answers(paths)
        if (head := lessons.head(method)) is None or method not in answers.methods:
            raise ColdshotError(f"There are no shots, so there is no {method}.")
        sample, promises, calibration = answers.sample, params.confidence, None
        if len(sample):
            answer = answers.methods[method].take(sample)
            calibration = answer.calibrate(answers.own[sample], promises.coverage, promises.precision)
        checkpoint, shelf = read_json(self._root / layout.MODEL_FINGERPRINT), lessons.images.shelf
        if not checkpoint["commit"]:
            checkpoint["name"] = str(self._root / Path(checkpoint["name"]).expanduser())
        saved = Saved(
            method,
            checkpoint,
            shelf.model,
            shelf.precision,
            lessons.classes["id"].to_pylist(),
            lessons.classes["name"].to_pylist(),
            read_json(paths.hints_fingerprint)["background"],
            [str(view) for view in lessons.images.views],
            promises.threshold,
            calibration,
            lessons.texts,
            head,
        )
        return Classifier(saved)
