"""For an image and a class, the description or the WordNet phrase that fits the image best."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from coldshot.classifier.prompts import TextVectors
from coldshot.methods.arrays import Floats, unit


def best_texts(images: Floats, classes: Sequence[int], table: pa.Table, stored: TextVectors) -> list[str | None]:
    """For each image (n, d), the `text` of the best row of `table` whose `class_index` is the image's class."""
    vectors, owners, texts = stored.of(table), table["class_index"].to_numpy(), table["text"].to_numpy()
    wanted, found = np.array(classes), np.full(len(images), None)
    for index in np.intersect1d(wanted, owners):
        rows = np.flatnonzero(owners == index)
        found[wanted == index] = texts[rows[(images[wanted == index] @ unit(vectors[rows]).T).argmax(axis=1)]]
    return list(found)
