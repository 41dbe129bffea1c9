"""Differences in accuracy between methods on the same images, with paired intervals."""

from collections.abc import Mapping
from itertools import permutations

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from coldshot.evaluation.metrics import Z

DIFFERENCES = pa.schema(
    dict.fromkeys(("method", "against"), pa.string())
    | dict.fromkeys(("gain", "gain_low", "gain_high"), pa.float64())
    | dict.fromkeys(("fixed", "broken"), pa.int64())
)


def gain(right: NDArray[np.bool_], other: NDArray[np.bool_]) -> dict[str, float]:
    """In points, with Agresti and Min's 95% interval: Wald's, with half an image more in each of the four cells."""
    fixed, broken, size = int((right & ~other).sum()), int((other & ~right).sum()), len(right) + 2
    centre, half = (fixed - broken) / size, Z * (fixed + broken + 1 - (fixed - broken) ** 2 / size) ** 0.5 / size
    shares = {"gain": (fixed - broken) / len(right), "gain_low": centre - half, "gain_high": centre + half}
    return {name: round(100 * max(-1.0, min(1.0, share)), 2) for name, share in shares.items()}


def differences(right: Mapping[str, NDArray[np.bool_]]) -> pa.Table:
    rows = [
        {"method": a, "against": b, **gain(right[a], right[b])}
        | {"fixed": int((right[a] & ~right[b]).sum()), "broken": int((right[b] & ~right[a]).sum())}
        for a, b in permutations(right, 2)
    ]
    return pa.Table.from_pylist(rows, DIFFERENCES)
