"""Near misses by class: Table 2 of Hierarchy-CLIP (Ge et al. 2023)."""

from collections import Counter, defaultdict
from collections.abc import Mapping

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

RIVALS = 3
FAILURES = pa.schema(
    dict.fromkeys(("method", "class", "name"), pa.string())
    | {"images": pa.int64(), "near_misses": pa.int64(), "percent": pa.float64(), "taken_for": pa.string()}
)


def near_misses(best: Mapping[str, NDArray[np.integer]], labels: NDArray[np.integer], classes: pa.Table) -> pa.Table:
    """For each method's best classes (n, 5): the classes whose images have the label in the five, but not first."""
    ids, names = classes["id"].to_pylist(), classes["name"].to_pylist()
    sizes = np.bincount(labels).tolist()
    rows = []
    for method, five in best.items():
        missed = (five[:, 1:] == labels[:, None]).any(axis=1)
        rivals: dict[int, Counter[int]] = defaultdict(Counter)
        for label, rival in sorted(zip(labels[missed].tolist(), five[missed, 0].tolist(), strict=True)):
            rivals[label][rival] += 1
        for label in sorted(rivals, key=lambda label: (-rivals[label].total() / sizes[label], -sizes[label])):
            count = rivals[label].total()
            taken_for = "; ".join(f"{names[rival]} ({times})" for rival, times in rivals[label].most_common(RIVALS))
            rows.append((method, ids[label], names[label], sizes[label], count, 100 * count / sizes[label], taken_for))
    return pa.Table.from_pylist([dict(zip(FAILURES.names, row, strict=True)) for row in rows], FAILURES)
