"""What a run ends with: a dataset's answer, where it is, and the next step."""

from collections.abc import Mapping
from typing import Any

from coldshot.methods.table import METHODS
from coldshot.project.layout import DatasetPaths


def print_answer(paths: DatasetPaths, metrics: Mapping[str, Any]) -> None:
    counts, method, methods = metrics["images"], metrics["predictions_by"], metrics["methods"]
    unsure = f"{counts['low_confidence']:,} worth a look by eye"
    lines = [f"\n{paths.name}: {counts['predicted']:,} images labelled by {method}, {unsure}"]
    if method in methods:
        lines.append(f"  {_accuracy(methods[method])}, of {counts['labelled']:,} that have a label")
    else:
        lines.append("  No image has a label to score against, so there is no accuracy.")
    for name in _added_by_the_user(methods):
        gain = "{gain:+.1f} over templates ({gain_low:+.1f} to {gain_high:+.1f})".format(**methods[name])
        lines.append(f"  {name}: {_accuracy(methods[name])}, {gain}")
    if (trust := metrics.get("trust")) and trust["accepted"] is not None:
        lines.append(
            f"  By a sample of {trust['images']}, {trust['accepted']:g}% of the other images can be accepted "
            f"at {trust['promised_precision']:g}% precision."
        )
    if counts["skipped"]:
        lines.append(f"  {counts['skipped']:,} files were skipped: see {paths.sheet('skipped')}")
    if counts["duplicated"]:
        lines.append(
            f"  {counts['duplicated']:,} files have the same bytes as another: see {paths.sheet('duplicates')}"
        )
    lines += [
        f"Predictions: {paths.sheet('predictions')}",
        f"Report:      {paths.report}",
        f"Next:        {_next_step(metrics)}",
    ]
    print("\n".join(lines))


def _accuracy(figures: Mapping[str, float]) -> str:
    return "{top1:.1f}% right (95% interval {top1_low:.1f} to {top1_high:.1f})".format(**figures)


def _added_by_the_user(methods: Mapping[str, Any]) -> list[str]:
    """Their own methods, the baselines, and those of further sets."""
    usual = {method.name for method in METHODS if method.stage != "baselines"}
    return [name for name, figures in methods.items() if name not in usual and "top1" in figures]


def _next_step(metrics: Mapping[str, Any]) -> str:
    if metrics["methods"]:
        return "open the report to see the errors. `coldshot results --all` compares the methods."
    if not metrics["images"]["given"] and metrics["predictions_by"] != "few_shot":
        return "`coldshot suggest` picks a few images to label, which improves the rest."
    return "`coldshot suggest --audit` draws a sample to label, which tells how accurate the rest is."
