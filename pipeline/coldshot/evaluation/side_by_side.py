"""Every dataset's figures in one table, as the papers set them."""

from collections.abc import Mapping
from statistics import mean
from typing import Any

import pyarrow as pa

from coldshot.methods.table import method_groups
from coldshot.project.layout import SUMMARY
from coldshot.report.html import write_page
from coldshot.userfiles.spreadsheet import write_csv

TITLES = {"top1": "Top-1", "base": "Base classes", "new": "New classes", "h": "Base-to-new H"}


def side_by_side(metrics: Mapping[str, Any], figure: str) -> dict[str, list[float | None]]:
    """For each method, the figure on each dataset, and then its mean if it has one for each dataset with labels."""
    labelled, rows = sum(bool(own["methods"]) for own in metrics.values()), {}
    for method in dict.fromkeys(method for own in metrics.values() for method in own["methods"]):
        cells = [own["methods"].get(method, {}).get(figure) for own in metrics.values()]
        if there := [cell for cell in cells if cell is not None]:
            rows[method] = [*cells, mean(there) if len(there) == labelled else None]
    return rows


def write_summary(metrics: Mapping[str, Any]) -> None:
    tables = {figure: side_by_side(metrics, figure) for figure in TITLES}
    titled, model = {TITLES[figure]: rows for figure, rows in tables.items()}, next(iter(metrics.values()))["model"]
    write_page(SUMMARY, "summary.html", tables=titled, datasets=list(metrics), model=model, method_groups=method_groups)
    rows = [(figure, method, *cells) for figure, by_method in tables.items() for method, cells in by_method.items()]
    names = ["figure", "method", *metrics, "mean"]
    write_csv(SUMMARY.with_suffix(".csv"), pa.table([[row[at] for row in rows] for at in range(len(names))], names))
