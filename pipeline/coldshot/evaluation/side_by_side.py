"""Every dataset's figures in one table, as the papers set them."""

from collections.abc import Mapping
from statistics import mean
from typing import Any

import pyarrow as pa

TITLES = {"top1": "Top-1", "base": "Base classes", "new": "New classes", "h": "Base-to-new H"}


def side_by_side(metrics: Mapping[str, Any], figure: str) -> dict[str, list[float | None]]:
    """For each method, the figure on each dataset, and then its mean if it has one for each dataset with labels."""
    labelled, rows = sum(bool(own["methods"]) for own in metrics.values()), {}
    for method in dict.fromkeys(method for own in metrics.values() for method in own["methods"]):
        cells = [own["methods"].get(method, {}).get(figure) for own in metrics.values()]
        if there := [cell for cell in cells if cell is not None]:
            rows[method] = [*cells, mean(there) if len(there) == labelled else None]
    return rows


def own_methods(metrics: Mapping[str, Any]) -> set[str]:
    return {name for own in metrics.values() for name in own.get("own_methods", ())}


def side_by_side_table(metrics: Mapping[str, Any]) -> pa.Table:
    rows = [(figure, method, *cells) for figure in TITLES for method, cells in side_by_side(metrics, figure).items()]
    names = ["figure", "method", *metrics, "mean"]
    return pa.table([[row[at] for row in rows] for at in range(len(names))], names)
