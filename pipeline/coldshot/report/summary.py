"""A dataset's results, for the terminal."""

from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table

from coldshot.files import read_json
from coldshot.layout import DatasetPaths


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
    console.print(f"Predictions: {paths.sheet('predictions')}\nMetrics:     {paths.metrics}", soft_wrap=True)


def _methods(metrics: dict[str, Any]) -> Table:
    flagged = metrics["flagged"]["any"]["images"]
    caption = f"In percent. flagged: top-1 on the {flagged} flagged images. H: base-to-new."
    headings = ("method", "top-1 (95% interval)", "top-5", "flagged", "H")
    table = Table(*headings, box=box.SIMPLE_HEAD, caption=caption, pad_edge=False)
    for method, figures in metrics["methods"].items():
        top1 = "{top1:.1f} ({top1_low:.1f}-{top1_high:.1f})".format(**figures) if "top1" in figures else "-"
        table.add_row(method, top1, *(_show(figures.get(key), 1) for key in ("top5", "top1_flagged", "h")))
    return table


def _scores(metrics: dict[str, Any]) -> Table:
    table = Table("confidence score", "AUROC", "AURC", box=box.SIMPLE_HEAD, pad_edge=False)
    for score, figures in metrics["confidence"].items():
        table.add_row(score, _show(figures["auroc"], 3), _show(figures["aurc"], 3))
    return table


def _show(figure: float | None, digits: int) -> str:
    return "-" if figure is None else f"{figure:.{digits}f}"
