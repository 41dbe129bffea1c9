"""Stored vectors, for a notebook."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray


@dataclass(frozen=True)
class Vectors:
    """`array` (n, d) keeps its norms, and `index` says what each row is. `model` is the identity of their model.

    The model's logit for an image and a text is `logit_scale * cosine + logit_bias`.
    """

    array: NDArray[np.float32]
    index: pa.Table
    model: str
    logit_scale: float
    logit_bias: float
