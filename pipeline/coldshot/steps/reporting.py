"""The report stage: one page for a dataset, from stored outputs alone."""

import csv
import math
from collections import defaultdict
from pathlib import Path
from typing import Any

from coldshot.dataset.files import audit_files
from coldshot.evaluation.findings import Findings
from coldshot.files import read_json, write_json
from coldshot.methods.table import method_groups
from coldshot.project.committed import committed_predictions
from coldshot.project.layout import MODEL_FINGERPRINT, THUMBNAILS, DatasetPaths
from coldshot.report import gallery
from coldshot.report.charts import Chart, chart
from coldshot.report.html import page_bytes, write_page
from coldshot.steps.evidence import best_texts
from coldshot.store.outputs.tables import read_table
from coldshot.userfiles.spreadsheet import write_csv

ROWS, CLASS_ROWS, PAIRS = 100, 1000, 15
NAMES_ON_A_CARD = 10
CURVES = ("default", "max_softmax", "max_logit", "consistency")


def write_report(paths: DatasetPaths) -> None:
    metrics, classes = read_json(paths.metrics), read_table(paths.classes)
    files = audit_files(read_table(paths.manifest), read_table(paths.undecodable))
    commit, before = committed_predictions(paths) or (None, {})
    findings = Findings(read_table(paths.all_predictions), metrics["predictions_by"], before)
    sheets = {
        "per_class": findings.per_class(classes),
        "changed": findings.listed("changed"),
        "suspects": findings.listed("suspect"),
    }
    for name, table in sheets.items():
        write_csv(paths.sheet(name), table)
    # A commit is named only if labels differ from it, so that rerunning a committed project gives the same bytes.
    since = commit and (f"commit {commit}" if len(sheets["changed"]) else "the last commit")
    write_json(paths.changes, {"since": since, "changed": len(sheets["changed"])})
    model = read_json(MODEL_FINGERPRINT)
    metrics["model"] = model["name"] if model["commit"] else Path(model["name"]).name
    write_json(paths.figures, metrics)

    names = dict(zip(classes["id"].to_pylist(), classes["name"].to_pylist(), strict=True))
    places, hashes = {key: index for index, key in enumerate(names)}, files.images["sha256"].to_pylist()
    pictures = read_pictures(paths)
    name_bytes = sum(sorted(map(page_bytes, names.values()))[-NAMES_ON_A_CARD:])
    sizes = [page_bytes(path) + name_bytes for path in files.images["path"].to_pylist()]
    rows = gallery.choose(findings, hashes, pictures, sizes)
    cards = list(gallery.cards(findings, rows, names))
    texts = best_texts(paths, [hashes[row] for row in rows], [places[card["top1"]] for card in cards])
    leaked = files.duplicates.filter(
        files.duplicates["across_splits"].to_numpy() | files.duplicates["labels_differ"].to_numpy()
    )
    lists = sheets | {"duplicates": leaked, "skipped": files.skipped}
    write_page(
        paths.report,
        "report.html",
        name=paths.name,
        metrics=metrics,
        groups=method_groups(list(metrics["methods"])),
        risk=_risk_chart(paths),
        shots=_shots_chart(paths, metrics),
        names=names,
        lists={
            name: (len(table), table[: CLASS_ROWS if name == "per_class" else ROWS].to_pylist())
            for name, table in lists.items()
        },
        confused=findings.confused(PAIRS),
        labelled=findings.known.any(),
        since=since,
        reranker=findings.reranker,
        counts={tag: int(mask.sum()) for tag, mask in findings.tags.items()},
        cards=[c | t | {"picture": pictures.get(hashes[row])} for c, t, row in zip(cards, texts, rows, strict=True)],
        places=places,
    )
    print(f"{paths.report}: {len(cards)} of {len(hashes)} images in its gallery")


def read_pictures(paths: DatasetPaths) -> dict[str, bytes]:
    return dict(zip(*read_table(paths.thumbnails / THUMBNAILS).to_pydict().values(), strict=True))


def _rows(sheet: Path) -> list[dict[str, str]]:
    with sheet.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def _risk_chart(paths: DatasetPaths) -> Chart | None:
    series = defaultdict(list)
    for row in _rows(paths.sheet("risk_coverage")):
        if row["score"] in CURVES:
            series[row["score"]].append((float(row["coverage"]), float(row["risk"])))
    return chart(series, {tick: str(tick) for tick in range(0, 101, 20)})


def _shots_chart(paths: DatasetPaths, metrics: dict[str, Any]) -> Chart | None:
    """Shots go on a scale of doublings, with zero_shot one step before the first."""
    rows = sorted((r for r in _rows(paths.sheet("fewshot")) if r["top1"]), key=lambda row: int(row["shots"]))
    if not rows:
        return None
    series = defaultdict(list, {"few_shot": [(-1.0, metrics["methods"]["zero_shot"]["top1"])]})
    for row in rows:
        series[row["method"]].append((math.log2(int(row["shots"])), float(row["top1"])))
    return chart(series, {-1: "0"} | {math.log2(int(row["shots"])): row["shots"] for row in rows})
