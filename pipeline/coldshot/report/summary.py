"""A dataset's results, for the terminal."""

from rich import box
from rich.console import Console
from rich.table import Table

from coldshot.files import read_json
from coldshot.layout import DatasetPaths

COLUMNS = {"top1": "top-1", "top5": "top-5", "mean_class_recall": "mean class recall"}


def print_summary(paths: DatasetPaths) -> None:
    console = Console(markup=False, highlight=False, emoji=False)
    if not paths.metrics.exists():
        console.print(f"\n{paths.name}: no results yet. Run `dvc repro`.")
        return
    metrics = read_json(paths.metrics)
    counts = metrics["images"]
    console.print(
        f"\n{paths.name}: {counts['predicted']} images, {counts['low_confidence']} worth a look by eye, "
        f"{counts['skipped']} skipped"
    )
    if metrics["methods"]:
        table = Table("method", *COLUMNS.values(), box=box.SIMPLE_HEAD, caption="percent, with 95% intervals")
        for method, figures in metrics["methods"].items():
            cells = [f"{figures[k]:.1f} ({figures[f'{k}_low']:.1f}-{figures[f'{k}_high']:.1f})" for k in COLUMNS]
            table.add_row(method, *cells)
        console.print(table)
    else:
        console.print("No image has a label, so there is no accuracy.")
    console.print(f"Predictions: {paths.predictions}\nMetrics:     {paths.metrics}", soft_wrap=True)
