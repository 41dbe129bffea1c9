"""The methods side by side, for the terminal."""

from collections import defaultdict
from collections.abc import Mapping
from itertools import chain
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table

from coldshot.evaluation.side_by_side import own_methods, side_by_side
from coldshot.methods.table import METHODS, method_groups
from coldshot.project.layout import SUMMARY


def print_comparison(metrics: dict[str, Any]) -> None:
    if metrics["methods"]:
        left_out = defaultdict(list)
        for method in (method for method in METHODS if method.name not in metrics["methods"]):
            left_out[method.needs].append(method.name)
        needs = [f"{', '.join(names)}: {what}" for what, names in left_out.items()]
        _print(
            _methods(metrics),
            *_at_equal_shots(metrics),
            _scores(metrics),
            *["\n  ".join(["Left out, with what each needs:", *needs])] * bool(needs),
        )


def print_side_by_side(metrics: Mapping[str, Any]) -> None:
    """`metrics` holds those of each dataset."""
    if len(metrics) > 1 and (rows := side_by_side(metrics, "top1")):
        table = Table("top-1", *metrics, "mean", box=box.SIMPLE_HEAD, caption=str(SUMMARY), pad_edge=False)
        for method in chain.from_iterable(method_groups(rows, own_methods(metrics)).values()):
            table.add_row(method, *(_show(figure, 1) for figure in rows[method]))
        _print(table)


def _print(*parts: object) -> None:
    Console(markup=False, highlight=False, emoji=False).print(*parts)


def _methods(metrics: dict[str, Any]) -> Table:
    flagged = metrics["flagged"]["any"]["images"]
    caption = (
        f"In percent. labels: how many it learnt from. flagged: top-1 on the {flagged} flagged images. H: base-to-new."
    )
    headings = ("method", "labels", "top-1 (95% interval)", "top-5", "flagged", "H")
    table = Table(*headings, box=box.SIMPLE_HEAD, caption=caption, pad_edge=False)
    for title, methods in method_groups(metrics["methods"], metrics.get("own_methods", ())).items():
        table.add_row(f"{title}:", style="dim")
        for method, figures in ((method, metrics["methods"][method]) for method in methods):
            top1 = "{top1:.1f} ({top1_low:.1f}-{top1_high:.1f})".format(**figures) if "top1" in figures else "-"
            table.add_row(
                f"  {method}",
                _show(figures.get("labels"), 0),
                top1,
                *(_show(figures.get(key), 1) for key in ("top5", "top1_flagged", "h")),
            )
    return table


def _at_equal_shots(metrics: dict[str, Any]) -> list[Table]:
    """The methods' predictions may learn from different numbers of labels, and these runs do not."""
    runs = {method: figures for method, figures in metrics["methods"].items() if "top1_mean" in figures}
    table = Table(
        "on the same shots", "shots of a class", "top-1, mean over seeds", box=box.SIMPLE_HEAD, pad_edge=False
    )
    for method, figures in runs.items():
        table.add_row(method, f"{figures.get('mean_shots', figures['shots']):g}", _show(figures["top1_mean"], 1))
    return [table] * bool(runs)


def _scores(metrics: dict[str, Any]) -> Table:
    table = Table("confidence score", "AUROC", "AURC", box=box.SIMPLE_HEAD, pad_edge=False)
    for score, figures in metrics["confidence"].items():
        table.add_row(score, _show(figures["auroc"], 3), _show(figures["aurc"], 3))
    return table


def _show(figure: float | None, digits: int) -> str:
    return "-" if figure is None else f"{figure:.{digits}f}"
