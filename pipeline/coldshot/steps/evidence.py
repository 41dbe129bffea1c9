"""For an image and a class, the description and the WordNet child that fit the image best."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from coldshot.config.views import View
from coldshot.methods.arrays import Floats, unit
from coldshot.methods.table import CONTROL
from coldshot.project.layout import DatasetPaths
from coldshot.steps.stored import Images, text_vectors
from coldshot.store.outputs.tables import read_table
from coldshot.store.outputs.vectors import VectorStore


def best_texts(paths: DatasetPaths, hashes: Sequence[str], classes: Sequence[int]) -> list[dict[str, str | None]]:
    """`sentence` and `child` for each image. A child counts only if it beats the class's own name."""
    sentences, phrases = read_table(paths.sentences), read_table(paths.phrases)
    sentences = sentences.filter(sentences["set"].to_numpy() != CONTROL)
    phrases = phrases.filter(phrases["top_down"].to_numpy() & ~phrases["blended"].to_numpy())
    found: list[dict[str, str | None]] = [{"sentence": None, "child": None} for _ in hashes]
    if not hashes or not len(sentences) + len(phrases):
        return found
    images = Images(VectorStore(paths.image_vectors))
    vectors = images.take(View.RAW, images.rows(hashes))
    for kind, table, store in (
        ("sentence", sentences, paths.sentence_vectors),
        ("child", phrases, paths.wordnet_vectors),
    ):
        if len(table):
            for texts, row in zip(found, _best(table, VectorStore(store), vectors, classes), strict=True):
                texts[kind] = row["text"] if row and row.get("child", True) else None
    return found


def _best(table: pa.Table, store: VectorStore, images: Floats, classes: Sequence[int]) -> list[Any]:
    texts, owners = text_vectors(store, table["text"].to_pylist()), table["class_index"].to_numpy()
    own = [np.flatnonzero(owners == index) for index in classes]
    best = [
        rows[(unit(texts[rows]) @ image).argmax()] if len(rows) else None
        for rows, image in zip(own, images, strict=True)
    ]
    return [None if row is None else table.slice(row, 1).to_pylist()[0] for row in best]
