"""The base and the new classes of the base-to-new setting."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from coldshot.errors import ColdshotError
from coldshot.userfiles.class_lookup import ClassLookup


def new_classes(classes: pa.Table, named: Sequence[str] | None) -> NDArray[np.bool_]:
    """Which classes are new: those named, or else all after the first ceil(K / 2)."""
    if named is None:
        return np.arange(len(classes)) >= (len(classes) + 1) // 2
    lookup, is_new = ClassLookup(classes), np.zeros(len(classes), bool)
    # CUB's folders carry their class's number, as in 004.Groove_billed_Ani.
    numbered = {class_id.split(".")[0].lstrip("0"): [index] for index, class_id in enumerate(classes["id"].to_pylist())}
    for written in named:
        if not (found := lookup.find(written)[0] or numbered.get(written)):
            raise ColdshotError(f"`new_classes` has {written!r}, and the dataset has no such class.")
        is_new[found] = True
    if is_new.all():
        raise ColdshotError("`new_classes` has every class, which leaves none to train on.")
    return is_new
