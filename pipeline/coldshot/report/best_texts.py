"""For an image and a class, the description and the WordNet child that fit the image best."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from coldshot.classifier.prompts import TextVectors
from coldshot.methods.arrays import Floats, unit
from coldshot.methods.table import CONTROL

TextTable = tuple[pa.Table, TextVectors]


def best_texts(
    images: Floats, classes: Sequence[int], sentences: TextTable, phrases: TextTable
) -> list[dict[str, Any]]:
    """`sentence` and `child` for each image (n, d). A child counts only if it beats the class's own name."""
    described = sentences[0].filter(sentences[0]["set"].to_numpy() != CONTROL)
    placed = phrases[0].filter(phrases[0]["top_down"].to_numpy() & ~phrases[0]["blended"].to_numpy())
    found = zip(
        _best(described, sentences[1], images, classes), _best(placed, phrases[1], images, classes), strict=True
    )
    return [{"sentence": one.get("text"), "child": other.get("child") and other["text"]} for one, other in found]


def _best(table: pa.Table, stored: TextVectors, images: Floats, classes: Sequence[int]) -> Iterator[dict[str, Any]]:
    texts, owners = stored.of(table), table["class_index"].to_numpy()
    for image, index in zip(images, classes, strict=True):
        rows = np.flatnonzero(owners == index)
        yield table.slice(rows[(unit(texts[rows]) @ image).argmax()], 1).to_pylist()[0] if len(rows) else {}
