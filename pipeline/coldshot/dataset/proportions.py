"""The class proportions that a user declares."""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from coldshot.errors import ColdshotError, some
from coldshot.userfiles.class_lookup import ClassLookup

EQUAL = "equal"


def class_proportions(classes: pa.Table, declared: str | Mapping[str, float] | None) -> NDArray[np.float32] | None:
    """(K,), with a sum of 1, from counts or shares in any unit."""
    if declared is None:
        return None
    sizes, lookup = np.full(len(classes), 1.0 if isinstance(declared, str) else 0.0), ClassLookup(classes)
    for written, size in () if isinstance(declared, str) else declared.items():
        found = lookup.find(written)[0]
        if len(found) != 1 or sizes[found[0]]:
            raise ColdshotError(f"`proportions` has {written!r}, which is no class, or several, or is there twice.")
        sizes[found[0]] = size
    if not sizes.all():
        raise ColdshotError(f"`proportions` lacks the classes {some(classes['id'].filter(sizes == 0).to_pylist())}.")
    return np.asarray(sizes / sizes.sum(), np.float32)
