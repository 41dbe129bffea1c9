"""A dataset's results, for the terminal."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table

from coldshot.evaluation.side_by_side import side_by_side
from coldshot.files import read_json
from coldshot.methods.table import method_groups
from coldshot.project.layout import SUMMARY, DatasetPaths


def print_summary(paths: DatasetPaths) -> None:
    console = Console(markup=False, highlight=False, emoji=False)
    if not paths.metrics.exists():
        console.print(f"\n{paths.name}: no results yet. Run `dvc repro`.")
        return
    metrics = read_json(paths.metrics)
    counts = metrics["images"]
    console.print(
        f"\n{paths.name}: {counts['predicted']} images labelled by {metrics['predictions_by']}, "
        f"{counts['low_confidence']} worth a look by eye, {counts['skipped']} skipped"
    )
    if metrics["methods"]:
        console.print(_methods(metrics), _scores(metrics))
    else:
        console.print("No image has a label, so there is no accuracy.")
    if (trust := metrics.get("trust")) and trust["accepted"] is not None:
        console.print(
            f"By a sample of {trust['images']}, {trust['accepted']:g}% of the other images can be accepted "
            f"at {trust['promised_precision']:g}% precision."
        )
    files = {"Predictions:": paths.sheet("predictions"), "Report:": paths.report, "Metrics:": paths.metrics}
    console.print(*(f"{what:<12} {file}" for what, file in files.items()), sep="\n", soft_wrap=True)


def print_side_by_side(datasets: Sequence[DatasetPaths]) -> None:
    metrics = {paths.name: read_json(paths.metrics) for paths in datasets if paths.metrics.exists()}
    if len(metrics) > 1 and (rows := side_by_side(metrics, "top1")):
        table = Table("top-1", *metrics, "mean", box=box.SIMPLE_HEAD, caption=str(SUMMARY), pad_edge=False)
        for method in chain.from_iterable(method_groups(rows).values()):
            table.add_row(method, *(_show(figure, 1) for figure in rows[method]))
        Console(markup=False, highlight=False, emoji=False).print(table)


def _methods(metrics: dict[str, Any]) -> Table:
    flagged = metrics["flagged"]["any"]["images"]
    caption = f"In percent. flagged: top-1 on the {flagged} flagged images. H: base-to-new."
    headings = ("method", "top-1 (95% interval)", "top-5", "flagged", "H")
    table = Table(*headings, box=box.SIMPLE_HEAD, caption=caption, pad_edge=False)
    for title, methods in method_groups(metrics["methods"]).items():
        table.add_row(f"{title}:", style="dim")
        for method, figures in ((method, metrics["methods"][method]) for method in methods):
            top1 = "{top1:.1f} ({top1_low:.1f}-{top1_high:.1f})".format(**figures) if "top1" in figures else "-"
            table.add_row(f"  {method}", top1, *(_show(figures.get(key), 1) for key in ("top5", "top1_flagged", "h")))
    return table


def _scores(metrics: dict[str, Any]) -> Table:
    table = Table("confidence score", "AUROC", "AURC", box=box.SIMPLE_HEAD, pad_edge=False)
    for score, figures in metrics["confidence"].items():
        table.add_row(score, _show(figures["auroc"], 3), _show(figures["aurc"], 3))
    return table


def _show(figure: float | None, digits: int) -> str:
    return "-" if figure is None else f"{figure:.{digits}f}"
