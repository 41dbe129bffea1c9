"""A dataset's stored outputs, in the shapes that the methods take. Each is read when it is first wanted."""

from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from coldshot.classifier.given import Given
from coldshot.classifier.prompts import Prompts, Sentences, TextVectors
from coldshot.classifier.shots import DrawnShots, Shots, stored_examples
from coldshot.dataset.base_to_new import new_classes
from coldshot.dataset.files import Files, sort_files
from coldshot.dataset.label_use import UNLISTED
from coldshot.files import read_json
from coldshot.project.layout import DatasetPaths
from coldshot.store.images import Images
from coldshot.store.inspections import blank_images
from coldshot.store.outputs.names import SHOTS_FILE
from coldshot.store.outputs.tables import read_table
from coldshot.store.outputs.vectors import VectorStore

if TYPE_CHECKING:
    from coldshot.config.params import FewshotParams


class Outputs:
    def __init__(self, paths: DatasetPaths, ensemble: str = "unit_mean") -> None:
        """`ensemble` is `prompts.ensemble`."""
        self.paths, self._ensemble = paths, ensemble
        self._first: VectorStore | None = None

    def store(self, path: Path) -> VectorStore:
        """All that are opened must be of one model."""
        store = VectorStore(path)
        self._first = self._first or store
        store.require_same_model(self._first)
        return store

    def texts(self, path: Path) -> TextVectors:
        store = self.store(path)
        return TextVectors(store.index["text"].to_pylist(), store.read(), store.logits.scale)

    @cached_property
    def classes(self) -> pa.Table:
        return read_table(self.paths.classes)

    @cached_property
    def is_new(self) -> NDArray[np.bool_]:
        """Which classes are the new ones of the base-to-new setting."""
        return new_classes(self.classes, read_json(self.paths.halves_fingerprint).get("new_classes"))

    @cached_property
    def files(self) -> Files:
        return sort_files(read_table(self.paths.manifest), read_table(self.paths.undecodable))

    @cached_property
    def images(self) -> Images:
        return self.store(self.paths.image_vectors).images()

    def blank(self, hashes: Iterable[str]) -> NDArray[np.bool_]:
        """Which of these images to label are of one flat colour."""
        blanks = blank_images(self.paths.image_vectors)
        return np.array([sha256 in blanks for sha256 in hashes], bool)

    @cached_property
    def prompts(self) -> Prompts:
        return Prompts(read_table(self.paths.prompts), self.texts(self.paths.prompt_vectors), self._ensemble)

    @cached_property
    def sentences(self) -> Sentences:
        return Sentences(read_table(self.paths.sentences), self.texts(self.paths.sentence_vectors), self.prompts)

    @cached_property
    def drawn_shots(self) -> DrawnShots | None:
        """Those of the train split, if there is one."""
        return self._drawn(self.paths.shot_vectors)

    @cached_property
    def train(self) -> DrawnShots | None:
        """As much of the train split as `fewshot.max_train` allows."""
        return self._drawn(self.paths.train_vectors)

    def stored_images(self) -> list[Images]:
        """Each store that holds any: of the images to label, of the train split, and of the shots."""
        training = (self.paths.train_vectors, self.paths.shot_vectors)
        return [self.images, *filter(None, map(self._training_images, training))]

    def _training_images(self, store: Path) -> Images | None:
        if store == self.paths.train_vectors and not store.exists():  # release 0.2.0 had none
            return None
        return self.store(store).images() if len(read_table(store / SHOTS_FILE)) else None

    def _drawn(self, store: Path) -> DrawnShots | None:
        images = self._training_images(store)
        return DrawnShots(images, read_table(store / SHOTS_FILE), self.classes["id"].to_pylist()) if images else None

    @cached_property
    def given(self) -> Given:
        return Given.of(read_table(self.paths.given), self.images)

    def shots(self, params: FewshotParams, given: Given | None = None) -> Shots:
        """Those in label files are among the images to label, whose vectors are stored, so they need no model."""
        given, order = given or self.given, self.images.shuffled
        rows = order[(given.taught & (given.labels != UNLISTED))[order]]
        return Shots(
            params,
            self.is_new,
            self.drawn_shots if params.shots else None,
            stored_examples(self.images, rows, given.labels[rows]) if len(rows) else None,
            np.where(given.scored[rows], rows, -1).tolist(),
            given.train,
            lambda: self.train,
        )
