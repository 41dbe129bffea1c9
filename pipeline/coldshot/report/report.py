"""The report: one page for a dataset."""

import math
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pyarrow as pa

from coldshot.dataset.files import Files
from coldshot.evaluation.findings import Findings
from coldshot.evaluation.suspects import LISTED
from coldshot.evaluation.wording import out_of, scoring_notes, trust_notes
from coldshot.methods.table import method_groups, of_stage
from coldshot.report import gallery
from coldshot.report.charts import Chart, chart, round_ticks
from coldshot.report.html import title_of, write_page

ROWS, CLASS_ROWS, PAIRS = 100, 1000, 15  # how much of each list the page shows
CURVES = ("default", "max_softmax", "max_logit", "consistency")


def write_report(
    page: Path,
    metrics: Mapping[str, Any],
    sheets: Mapping[str, pa.Table],
    findings: Findings,
    files: Files,
    pictures: Mapping[str, bytes],
    explain: gallery.Explain,
    since: str | None,
) -> None:
    """`sheets` holds the tables of results/ by name, and `since` names the commit that the labels are compared with."""
    chosen, names = gallery.choose(findings, files.images["sha256"].to_pylist(), pictures), findings.names
    leaked = files.duplicates["across_splits"].to_numpy() | files.duplicates["labels_differ"].to_numpy()
    suspects = sheets["suspects"].filter(sheets["suspects"]["wrong"].to_numpy() >= LISTED)
    lists = {**sheets, "duplicates": files.duplicates.filter(leaked), "suspects": suspects}
    ends = [one[end] for one in metrics["methods"].values() for end in ("top1_low", "top1_high") if end in one]
    write_page(
        page,
        "report.html",
        title=title_of(page.parent.name, [*names.values()]),
        metrics=metrics,
        methods=findings.methods,
        groups=method_groups(metrics["methods"], metrics.get("own_methods", ())),
        ticks=ends and round_ticks(ends),
        out_of=out_of(metrics),
        notes=[*scoring_notes(metrics), *trust_notes(metrics)],
        risk=_risk_chart(sheets["risk_coverage"]),
        shots=_shots_chart(sheets["fewshot"], metrics),
        names=names,
        places={key: index for index, key in enumerate(names)},
        lists={
            name: (len(lists[name]), lists[name][: CLASS_ROWS if name == "per_class" else ROWS].to_pylist())
            for name in ("per_class", "changed", "suspects", "duplicates", "skipped")
        },
        confused=findings.confused(PAIRS),
        labelled=findings.known.any(),
        since=since,
        counts={tag: int(mask.sum()) for tag, mask in findings.tags.items()},
        shown=set(files.images["path"].take(chosen.rows).to_pylist()),
        shown_count=len(chosen.rows),
        gallery=gallery.data_of(findings, chosen, metrics, explain, sheets["differences"].to_pylist()),
    )


def _risk_chart(curves: pa.Table) -> Chart | None:
    series = defaultdict(list)
    for row in curves.to_pylist():
        if row["score"] in CURVES:
            series[row["score"]].append((row["coverage"], row["risk"]))
    return chart(series, {tick: str(tick) for tick in range(0, 101, 20)})


def _shots_chart(fewshot: pa.Table, metrics: Mapping[str, Any]) -> Chart | None:
    """Shots go on a scale of doublings. A recommended method's curve starts a step earlier, without shots."""
    rows = sorted((row for row in fewshot.to_pylist() if row["top1"] is not None), key=lambda row: row["shots"])
    if not rows:
        return None
    steps = {math.log2(row["mean_shots"]): f"{row['mean_shots']:.3g}" for row in rows}
    start, series = min(steps) - 1, defaultdict(list)
    for method in reversed(of_stage("recommended").values()):
        if any((row["method"], row["shots"]) == (method.name, rows[0]["shots"]) for row in rows):
            without = metrics["methods"][method.fallback]
            series[method.name].append((start, without.get("top1_listed", without["top1"])))
    for row in rows:
        series[row["method"]].append((math.log2(row["mean_shots"]), row["top1"]))
    return chart(series, {start: "0"} | steps)
