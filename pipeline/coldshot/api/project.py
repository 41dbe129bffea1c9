"""`coldshot.Project`: what `dvc repro` has stored, opened from Python. It needs no image, model or DVC."""

from pathlib import Path
from typing import Any, Literal

import numpy as np
import pyarrow as pa

from coldshot.api.classifier import Classifier
from coldshot.api.label_studio import write_tasks
from coldshot.api.rows import described_rows, row_sources, with_given_labels
from coldshot.api.sorting import check_folder, sort_images, with_givers
from coldshot.api.vectors import Vectors
from coldshot.config.params import Params
from coldshot.config.views import View
from coldshot.errors import ColdshotError, some
from coldshot.files import read_json
from coldshot.methods.table import of_stage
from coldshot.project.classifiers import classifier_outputs, stored_classifier
from coldshot.project.fresh import require_fresh
from coldshot.project.layout import DatasetPaths, choose_dataset
from coldshot.project.outputs import Outputs
from coldshot.project.params import project_params
from coldshot.project.release import is_from_an_older_release
from coldshot.sources.opening import Origin
from coldshot.sources.pictures import PathLike
from coldshot.store.outputs.tables import read_table
from coldshot.store.outputs.vectors import VectorStore


class Project:
    def __init__(self, folder: PathLike = ".") -> None:
        self._root = Path(folder).expanduser().absolute()
        self.datasets = list(project_params(self._root).datasets)

    def dataset(self, name: str | None = None) -> Dataset:
        """The one of that name, or the only one."""
        return Dataset(DatasetPaths(choose_dataset(name, project_params(self._root).datasets), self._root))


class Dataset:
    """Each call first checks that what it reads is up to date, and otherwise asks for `dvc repro`."""

    def __init__(self, paths: DatasetPaths) -> None:
        self._paths = paths

    def classes(self) -> pa.Table:
        """`id`, `name` and `wnid`, in the order of `class_index`."""
        self._fresh(self._paths.classes)
        return read_table(self._paths.classes)

    def metrics(self) -> dict[str, Any]:
        self._fresh(self._paths.metrics)
        return dict(read_json(self._paths.metrics))

    def predictions(self, method: str | None = None) -> pa.Table:
        """A method's, or those of predictions.csv."""
        self._fresh(self._paths.all_predictions, self._paths.metrics)
        every, method = (
            read_table(self._paths.all_predictions),
            method or read_json(self._paths.metrics)["predictions_by"],
        )
        if method not in (methods := every["method"].to_numpy()):
            raise ColdshotError(f"{method!r} has not run. These have: {some(dict.fromkeys(methods), 40)}.")
        return every.filter(methods == method).drop_columns("method")

    def images(self, view: str = View.RAW) -> Vectors:
        """A row for each row of predictions.csv, with its `path`, `sha256`, `split` and `label`."""
        paths = self._paths
        self._fresh(paths.image_vectors, paths.manifest, paths.classes, paths.given)
        store, files = VectorStore(paths.image_vectors), Outputs(paths).files.images
        images, index = store.images(), with_given_labels(paths, files).select(["path", "sha256", "split", "label"])
        hashes = index["sha256"].to_pylist()
        vectors = images.take(view, rows := images.rows(hashes))
        detail = images.detail.take(view, rows) if images.detail else None
        return Vectors(vectors, index, store.shelf.model, *store.logits, Outputs(paths).blank(hashes), detail)

    def store(self, kind: Literal["prompt", "description", "wordnet", "image", "view"]) -> Vectors:
        """A whole store. Its index has each text's class, or each image's path, split and label."""
        if kind not in (sources := row_sources(self._paths)):
            raise ColdshotError(f"There is no store {kind!r}. These are: {some(sources)}.")
        path = self._paths.image_vectors.with_name(f"{kind}_vectors")
        self._fresh(path, self._paths.classes, *sources[kind])
        if kind == "view" and not len(read_table(self._paths.shots)):
            raise ColdshotError("There are no shots from a train split, so no views of them are stored.")
        store = VectorStore(path)
        # The rows of detail, if there are any, are the second half, in the order of the first.
        array, detail = store.read(), None
        if kind in ("image", "view") and store.images().detail:
            array, detail = np.split(array, 2)
        index = described_rows(self._paths, kind, store.index.slice(0, len(array)))
        blank = Outputs(self._paths).blank(index["sha256"].to_pylist()) if kind == "image" else None
        return Vectors(array, index, store.shelf.model, *store.logits, blank, detail)

    def classifier(self, method: str | None = None) -> Classifier:
        """A recommended method, as the pipeline fitted it, with its calibration if it has one."""
        paths = self._paths
        params = self._fresh(paths.metrics, *classifier_outputs(paths))
        method = method or read_json(paths.metrics)["predictions_by"]
        if method not in (methods := of_stage("recommended")):
            raise ColdshotError(f"{method} cannot be saved as a classifier. Choose one of {', '.join(methods)}.")
        saved = stored_classifier(paths, params, method)
        if not (checkpoint := saved.setup.checkpoint)["commit"]:  # a folder, which must be found from anywhere
            checkpoint["name"] = str(paths.root / Path(checkpoint["name"]).expanduser())
        return Classifier(saved)

    def sort(self, folder: PathLike, *, link: bool = False, only: str | None = None) -> str:
        """As `coldshot sort`. It needs the images, and returns a line on what it did."""
        table, origin = self._to_hand_over(), Origin.of(read_json(self._paths.images_fingerprint))
        check_folder(folder := Path(folder).expanduser(), origin.source, self._paths.root)
        if only:
            if only != "accepted" or "accepted" not in table.column_names:
                raise ColdshotError("`only` takes the `accepted` images, which needs an audit: see `coldshot review`.")
            if not len(table := table.filter(table["accepted"])):
                raise ColdshotError("No image is accepted. `coldshot results` says what would help.")
        return sort_images(folder, table, origin.open(self._paths.root).read, link)

    def tasks(self, out: PathLike, *, prefix: str | None = None) -> str:
        """As `coldshot tasks`. It returns a line on what it did."""
        return write_tasks(Path(out).expanduser(), self._to_hand_over(), self.classes()["id"].to_pylist(), prefix)

    def _to_hand_over(self) -> pa.Table:
        paths, table = self._paths, self.predictions()
        if is_from_an_older_release(paths.root):
            raise ColdshotError("An earlier release made this project. Run `coldshot upgrade`, and then `dvc repro`.")
        self._fresh(paths.manifest, paths.given, paths.image_vectors)
        people = dict(zip(*read_table(paths.given).select(["sha256", "by"]).to_pydict().values(), strict=True))
        hashes = Outputs(paths).files.images["sha256"].to_pylist()
        return with_givers(table, hashes, read_json(paths.metrics)["predictions_by"], people)

    def _fresh(self, *outputs: Path) -> Params:
        params = project_params(self._paths.root)
        choose_dataset(self._paths.name, params.datasets)
        require_fresh(self._paths, params, *outputs)
        return params
