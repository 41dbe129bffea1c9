"""Set the datasets' figures side by side."""

from coldshot.evaluation.side_by_side import TITLES, own_methods, side_by_side, side_by_side_table
from coldshot.files import read_json
from coldshot.methods.table import method_groups
from coldshot.project import layout
from coldshot.project.layout import DatasetPaths
from coldshot.report.html import write_page
from coldshot.userfiles.spreadsheet import write_csv


def run() -> None:
    metrics = {name: read_json(DatasetPaths(name).figures) for name in read_json(layout.DATASETS_FINGERPRINT)}
    tables = {title: side_by_side(metrics, figure) for figure, title in TITLES.items()}
    about = {
        "model": next(iter(metrics.values()))["model"],
        "method_groups": method_groups,
        "own": own_methods(metrics),
    }
    write_page(layout.SUMMARY, "summary.html", tables=tables, datasets=list(metrics), **about)
    write_csv(layout.SUMMARY.with_suffix(".csv"), side_by_side_table(metrics))
