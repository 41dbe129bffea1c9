"""The report: one page for a dataset."""

import math
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa

from coldshot.dataset.files import Files
from coldshot.evaluation.findings import Findings
from coldshot.evaluation.wording import out_of, scoring_notes, trust_notes
from coldshot.methods.table import method_groups, of_stage
from coldshot.report import gallery
from coldshot.report.charts import Chart, chart
from coldshot.report.html import page_bytes, write_page

ROWS, CLASS_ROWS, PAIRS = 100, 1000, 15  # how much of each list the page shows
NAMES_ON_A_CARD = 10
CURVES = ("default", "max_softmax", "max_logit", "consistency")

# From the rows of some predictions and their classes, to the texts that fit each best.
Explain = Callable[[Sequence[int], Sequence[int]], Sequence[Mapping[str, Any]]]


def write_report(
    page: Path,
    metrics: Mapping[str, Any],
    sheets: Mapping[str, pa.Table],
    findings: Findings,
    files: Files,
    classes: pa.Table,
    pictures: Mapping[str, bytes],
    explain: Explain,
    since: str | None,
) -> None:
    """`sheets` holds the tables of results/ by name, and `since` names the commit that the labels are compared with."""
    names = dict(zip(classes["id"].to_pylist(), classes["name"].to_pylist(), strict=True))
    places, hashes = {key: index for index, key in enumerate(names)}, files.images["sha256"].to_pylist()
    name_bytes = sum(sorted(map(page_bytes, names.values()))[-NAMES_ON_A_CARD:])
    sizes = [page_bytes(path) + name_bytes for path in files.images["path"].to_pylist()]
    rows = gallery.choose(findings, hashes, pictures, sizes)
    cards = list(gallery.cards(findings, rows, names))
    texts = explain(rows, [places[card["top1"]] for card in cards])
    leaked = files.duplicates["across_splits"].to_numpy() | files.duplicates["labels_differ"].to_numpy()
    lists = {**sheets, "duplicates": files.duplicates.filter(leaked)}
    write_page(
        page,
        "report.html",
        name=page.parent.name,
        metrics=metrics,
        groups=method_groups(metrics["methods"], metrics.get("own_methods", ())),
        out_of=out_of(metrics),
        notes=[*scoring_notes(metrics), *trust_notes(metrics)],
        risk=_risk_chart(sheets["risk_coverage"]),
        shots=_shots_chart(sheets["fewshot"], metrics),
        names=names,
        lists={
            name: (len(lists[name]), lists[name][: CLASS_ROWS if name == "per_class" else ROWS].to_pylist())
            for name in ("per_class", "changed", "suspects", "duplicates", "skipped")
        },
        confused=findings.confused(PAIRS),
        labelled=findings.known.any(),
        since=since,
        reranker=findings.reranker,
        counts={tag: int(mask.sum()) for tag, mask in findings.tags.items()},
        cards=[{**c, **t, "picture": pictures.get(hashes[row])} for c, t, row in zip(cards, texts, rows, strict=True)],
        places=places,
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
