"""Vectors that are at hand, in the form of stored ones."""

from collections.abc import Sequence

import numpy as np

from coldshot.config.views import View, with_detail
from coldshot.methods.arrays import Floats
from coldshot.store.images import Images


def images_of(vectors: Floats, detail: Floats | None = None, views: Sequence[str] = (View.RAW,)) -> Images:
    """From vectors (n, V, d), or (n, d) for one view, and any `detail` of that shape. Each is named by its number."""
    parts = [part.reshape(len(part), len(views), -1).swapaxes(0, 1) for part in (vectors, detail) if part is not None]
    rows, names = np.concatenate(parts).reshape(-1, vectors.shape[-1]), [f"{row:09}" for row in range(len(vectors))]
    return Images(names, with_detail(views, detail is not None), lambda start, stop: rows[start:stop])
