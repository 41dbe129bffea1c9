"""Stored vectors, in the shapes that the methods take."""

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from coldshot.encoders.views import View
from coldshot.errors import ColdshotError
from coldshot.layout import DatasetPaths
from coldshot.methods.zero_shot import Floats, Indices, ensemble, unit
from coldshot.store.tables import read_table
from coldshot.store.vectors import SHARD_ROWS, VectorStore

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


class Prompts:
    """The prompts' vectors (m, d), and for each zero-shot method the rows (T, K) of its templates and classes."""

    def __init__(self, prompts: pa.Table, store: VectorStore, rule: str = "unit_mean") -> None:
        rows, methods = text_rows(store, prompts["text"].to_pylist()), prompts["method"].to_numpy()
        self.count = int(prompts["class_index"].to_numpy().max()) + 1
        self.members = {method: rows[methods == method].reshape(-1, self.count) for method in dict.fromkeys(methods)}
        self.store, self.vectors = store, store.read()
        self._renormalise = rule == "unit_mean"

    def classifier(self, members: Indices) -> Floats:
        return ensemble(self.vectors, members, self._renormalise)

    def classifiers(self) -> Iterator[tuple[str, Floats]]:
        return ((method, self.classifier(members)) for method, members in self.members.items())


class Images:
    """A store of image vectors. It holds one view after another, each with the images in the same order."""

    def __init__(self, store: VectorStore) -> None:
        self._store = store
        self._views = store.index["view"].to_numpy()
        self.hashes = store.index["sha256"].filter(self._views == View.RAW)
        self.require_same_model = store.require_same_model
        # The model's bias is the same for every class, so no ranking or softmax needs it.
        self.scale = np.float32(store.logits.scale)

    def batches(self, view: View, width: int, wanted: NDArray[np.bool_] | None = None) -> Iterator[Floats]:
        """A view's vectors, or only the wanted ones, so few at a time that `width` scores for each fit in memory."""
        if view not in self._views:
            raise ColdshotError(OUT_OF_DATE)
        first, step = int((self._views == view).argmax()), max(1, SCORES_AT_ONCE // width)
        for start in range(0, len(self.hashes), SHARD_ROWS):
            stop = min(start + SHARD_ROWS, len(self.hashes))
            vectors = self._store.read(first + start, first + stop)
            vectors = vectors if wanted is None else vectors[wanted[start:stop]]
            yield from (vectors[at : at + step] for at in range(0, len(vectors), step))


def open_prompts(paths: DatasetPaths, rule: str = "unit_mean") -> Prompts:
    """`rule` is `prompts.ensemble`."""
    return Prompts(read_table(paths.prompts), VectorStore(paths.prompt_vectors), rule)


def open_vectors(paths: DatasetPaths, rule: str = "unit_mean") -> tuple[Prompts, Images]:
    prompts, images = open_prompts(paths, rule), Images(VectorStore(paths.image_vectors))
    images.require_same_model(prompts.store)
    return prompts, images
