"""Stored vectors, for a notebook."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike, NDArray

from coldshot.errors import ColdshotError


@dataclass(frozen=True)
class Vectors:
    """`array` (n, d) keeps its norms, and `index` says what each row is. `model` is the identity of their model.

    The model's logit for an image and a text is `logit_scale * cosine + logit_bias`.
    `blank` (n,) marks the images of one flat colour. `detail` (n, d) is the images', with `model.detail`.
    """

    array: NDArray[np.float32]
    index: pa.Table
    model: str
    logit_scale: float
    logit_bias: float
    blank: NDArray[np.bool_] | None = None
    detail: NDArray[np.float32] | None = None


def checked_array(vectors: ArrayLike, width: int) -> tuple[NDArray[np.float32], NDArray[np.float32] | None]:
    """A caller's own vectors as (n, width), and their detail if they come as (n, 2, width)."""
    try:
        array = np.asarray(vectors, np.float32)
    except (TypeError, ValueError, RuntimeError) as error:
        raise ColdshotError(f"The vectors must be an array of numbers: {error}") from None
    has_detail = array.shape[1:] == (2, width)
    if array.shape not in ((0,), (width,)) and array.shape[1:] != (width,) and not has_detail:
        raise ColdshotError(
            f"The vectors have the shape {array.shape}, and this classifier takes (n, {width}), "
            f"or with detail (n, 2, {width})."
        )
    array = array.reshape(-1, 1 + has_detail, width)
    if len(faults := np.flatnonzero(~np.isfinite(array).all(axis=(1, 2)) | ~array[:, 0].any(axis=1))):
        raise ColdshotError(f"Row {faults[0]} of the vectors holds NaN, infinity or only zeros.")
    return array[:, 0], array[:, 1] if has_detail else None
