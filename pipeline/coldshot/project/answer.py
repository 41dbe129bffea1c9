"""What a run ends with: a dataset's answer, where it is, and the next step."""

from collections.abc import Mapping
from typing import Any

from coldshot.evaluation.wording import counted, out_of, scoring_notes, trust_notes
from coldshot.methods.table import METHODS, row_of
from coldshot.project.layout import DatasetPaths


def print_answer(paths: DatasetPaths, metrics: Mapping[str, Any]) -> None:
    counts, method, methods = metrics["images"], metrics["predictions_by"], metrics["methods"]
    taught = metrics["answer"].get("labels") if "answer" in metrics else None
    by = f"{method} from {counted(taught, 'label')}" if taught else method
    unsure = f"{counts['low_confidence']:,} worth a look by eye"
    lines = [f"\n{paths.name}: {counts['predicted']:,} images labelled by {by}, {unsure}"]
    if method in methods:
        lines += [f"  {line}" for line in (f"{_accuracy(methods[method])}, {out_of(metrics)}", *scoring_notes(metrics))]
    else:
        lines.append("  No image has a label to score against, so there is no accuracy.")
    for name in _added_by_the_user(methods):
        gain = "{gain:+.1f} over templates ({gain_low:+.1f} to {gain_high:+.1f})".format(**methods[name])
        lines.append(f"  {name}: {_accuracy(methods[name])}, {gain}")
    lines += [f"  {line}" for line in trust_notes(metrics)]
    if likely := metrics.get("suspects", {}).get("likely"):
        lines.append(f"  {counted(likely, 'label')} may well be wrong: see {paths.sheet('suspects')}")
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
    counts, trust = metrics["images"], metrics.get("trust", {})
    teach = "`coldshot review` shows the images most worth a look, and learns from your answers."
    if counts["labelled"] > metrics.get("scored", {}).get("audited", 0):
        return "open the report to see the errors. `coldshot results --all` compares the methods."
    if counts["given"] == counts["predicted"]:
        return "every image has your own label, and `coldshot sort DIR` puts them in folders."
    if "more_labels" in trust:
        more, left = trust["more_labels"], counts["predicted"] - counts["given"]
        # A larger audit is worth its labels only if it spares more than those from being checked.
        if more and more < (left - more) * trust["more_accepted"] / 100:
            return f"audit {more:,} more in `coldshot review`, or with `coldshot suggest --audit -n {more}`."
        return teach
    if trust:
        return "`coldshot sort DIR` puts the images in folders, and `coldshot review` shows any left to check."
    if not counts["given"] and not row_of(metrics["predictions_by"], metrics.get("own_methods", ())).takes_shots:
        return teach
    return "an audit in `coldshot review` tells how accurate the rest is. `coldshot sort DIR` makes the folders."
