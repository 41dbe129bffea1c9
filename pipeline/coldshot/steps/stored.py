"""Stored vectors, in the shapes that the methods take."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from coldshot.config.views import View
from coldshot.errors import ColdshotError
from coldshot.methods.arrays import Floats, Indices, ensemble, unit
from coldshot.methods.table import ZERO_SHOT
from coldshot.project.layout import DatasetPaths
from coldshot.store.outputs.tables import read_table
from coldshot.store.outputs.vectors import SHARD_ROWS, VectorStore

SCORES_AT_ONCE = 2**23
OUT_OF_DATE = "Some vectors have not been encoded yet. Run `dvc repro`."


def text_rows(store: VectorStore, texts: Sequence[str]) -> Indices:
    rows = {text: row for row, text in enumerate(store.index["text"].to_pylist())}
    try:
        return np.array([rows[text] for text in texts], np.intp)
    except KeyError:
        raise ColdshotError(OUT_OF_DATE) from None


def text_vectors(store: VectorStore, texts: Sequence[str]) -> Floats:
    """Reads no further than the last of them."""
    rows = text_rows(store, texts)
    return store.read(0, int(rows.max()) + 1)[rows]


def name_vectors(prompts: pa.Table, store: VectorStore) -> Floats:
    """(K, d): the unit vector of each class's bare name."""
    return unit(text_vectors(store, prompts["text"].filter(prompts["method"].to_numpy() == "bare").to_pylist()))


def prompt_members(prompts: pa.Table, rows: Indices) -> dict[str, Indices]:
    """`rows` has a number for each prompt. For each group of prompts, these by template and class (T, K)."""
    groups, classes = prompts["method"].to_numpy(), prompts["class_index"].to_numpy()
    masks = {group: groups == group for group in dict.fromkeys(groups)}
    return {group: rows[mask].reshape(-1, classes[mask].max() + 1) for group, mask in masks.items()}


class Prompts:
    """The prompts' vectors (m, d), and for each group of prompts the rows (T, K) of its templates and classes."""

    def __init__(self, prompts: pa.Table, store: VectorStore, rule: str = "unit_mean") -> None:
        self.members = prompt_members(prompts, text_rows(store, prompts["text"].to_pylist()))
        self.count = self.members["bare"].shape[1]
        self.store, self.vectors = store, store.read()
        self._renormalise = rule == "unit_mean"

    def classifier(self, members: Indices) -> Floats:
        return ensemble(self.vectors, members, self._renormalise)

    def classifiers(self) -> Iterator[tuple[str, Floats]]:
        return ((method, self.classifier(self.members[method])) for method in ZERO_SHOT)


class Images:
    """A store of image vectors. It holds one view after another, each with the images in the same order."""

    def __init__(self, store: VectorStore) -> None:
        self._store = store
        self._views = store.index["view"].to_numpy()
        self.hashes = store.index["sha256"].filter(self._views == View.RAW)
        self.views = [View(view) for view in dict.fromkeys(self._views)]
        self.shelf, self.require_same_model = store.shelf, store.require_same_model
        # The model's bias is the same for every class, so no ranking or softmax needs it.
        self.scale = np.float32(store.logits.scale)

    def batches(self, view: View, width: int, wanted: NDArray[np.bool_] | None = None) -> Iterator[Floats]:
        """A view's vectors, or only the wanted ones, so few at a time that `width` scores for each fit in memory."""
        if view not in self._views:
            raise ColdshotError(OUT_OF_DATE)
        first, step = int((self._views == view).argmax()), max(1, SCORES_AT_ONCE // width)
        for start in range(0, len(self.hashes), SHARD_ROWS):
            stop = min(start + SHARD_ROWS, len(self.hashes))
            if wanted is not None and not wanted[start:stop].any():
                continue
            vectors = self._store.read(first + start, first + stop)
            vectors = vectors if wanted is None else vectors[wanted[start:stop]]
            yield from (vectors[at : at + step] for at in range(0, len(vectors), step))

    def rows(self, hashes: Sequence[str]) -> Indices:
        """Each image's place in the store, or -1 for one that did not decode."""
        return np.array([self._places.get(sha256, -1) for sha256 in hashes], np.intp)

    def take(self, view: View, rows: Indices) -> Floats:
        """(n, d), for at least one row."""
        wanted = np.zeros(len(self.hashes), bool)
        wanted[rows] = True
        vectors: Floats = np.concatenate(list(self.batches(view, 1, wanted)))[wanted.cumsum()[rows] - 1]
        return vectors

    @cached_property
    def _places(self) -> dict[str, int]:
        return {sha256: row for row, sha256 in enumerate(self.hashes.to_pylist())}


class ShotViews:
    """The stored views (n, V, d) of the shots from the train split, and which of them each seed drew."""

    def __init__(self, store: VectorStore, drawn: pa.Table, ids: Sequence[str]) -> None:
        self._rows = {sha256: row for row, sha256 in enumerate(dict.fromkeys(store.index["sha256"].to_pylist()))}
        self._drawn, self._classes = drawn, {class_id: index for index, class_id in enumerate(ids)}
        vectors = store.read()
        self.views = vectors.reshape(-1, len(self._rows), vectors.shape[1]).swapaxes(0, 1)

    def drawn(self, seed: int) -> tuple[Indices, Indices, Indices]:
        """Each shot's row, class, and rank within its class."""
        own = self._drawn.filter(self._drawn["seed"].to_numpy() == seed).to_pydict()
        rows, labels = [self._rows[s] for s in own["sha256"]], [self._classes[label] for label in own["label"]]
        return np.array(rows, np.intp), np.array(labels, np.intp), np.array(own["rank"], np.intp)


def open_prompts(paths: DatasetPaths, rule: str = "unit_mean") -> Prompts:
    """`rule` is `prompts.ensemble`."""
    return Prompts(read_table(paths.prompts), VectorStore(paths.prompt_vectors), rule)


def open_vectors(paths: DatasetPaths, rule: str = "unit_mean") -> tuple[Prompts, Images]:
    prompts, images = open_prompts(paths, rule), Images(VectorStore(paths.image_vectors))
    images.require_same_model(prompts.store)
    return prompts, images
