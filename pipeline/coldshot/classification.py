"""The classify stage: each zero-shot method's best classes for each stored image."""

import numpy as np
import pyarrow as pa

from coldshot.encoders.views import View
from coldshot.errors import ColdshotError
from coldshot.methods.zero_shot import Floats, Ranking, cosines, ensemble, rank
from coldshot.store.vectors import VectorStore

TOP_K = 5
LOGITS_AT_ONCE = 2**23


def rank_classes(prompts: pa.Table, texts: VectorStore, images: VectorStore) -> pa.Table:
    """A row for each method and distinct image: its best classes, their probabilities, and its mirror's best."""
    images.require_same_model(texts)
    classes = class_vectors(prompts, texts)
    parts: dict[str, list[Ranking]] = {method: [] for method in classes}
    for block in images.blocks():
        for method, vectors in classes.items():
            step = max(1, LOGITS_AT_ONCE // len(vectors))
            for start in range(0, len(block.vectors), step):
                # The model's bias is the same for every class, so softmax drops it.
                logits = np.float32(images.logits.scale) * cosines(block.vectors[start : start + step], vectors)
                parts[method].append(rank(logits, TOP_K))

    # Each view lists the images in the same order.
    views = np.array(images.index["view"].to_pylist())
    raw, flipped = views == View.RAW, views == View.FLIPPED
    tables = []
    for method, rankings in parts.items():
        best, probabilities = (np.concatenate(arrays) for arrays in zip(*rankings, strict=True))
        columns = {
            "method": pa.repeat(method, int(raw.sum())),
            "sha256": images.index["sha256"].filter(raw),
            "classes": pa.FixedSizeListArray.from_arrays(best[raw].astype(np.int32).ravel(), best.shape[1]),
            "probabilities": pa.FixedSizeListArray.from_arrays(probabilities[raw].ravel(), best.shape[1]),
            "flipped_class": best[flipped, 0].astype(np.int32),
        }
        tables.append(pa.table(columns))
    return pa.concat_tables(tables)


def class_vectors(prompts: pa.Table, texts: VectorStore) -> dict[str, Floats]:
    """Each method's (K, d) unit class vectors."""
    stored = {text: row for row, text in enumerate(texts.index["text"].to_pylist())}
    rows = np.array([stored.get(text, -1) for text in prompts["text"].to_pylist()])
    if (rows < 0).any():
        raise ColdshotError("Some prompts have no vector yet. Run `dvc repro`.")
    methods = prompts["method"].to_numpy()
    count = prompts["class_index"].to_numpy().max() + 1
    vectors = texts.read()
    return {method: ensemble(vectors, rows[methods == method].reshape(-1, count)) for method in dict.fromkeys(methods)}
