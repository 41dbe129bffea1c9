"""The tables of docs/accuracy.md, each dataset through `coldshot init` and `dvc repro`."""

import argparse
import csv
import json
from collections.abc import Mapping
from functools import reduce
from itertools import product
from pathlib import Path
from statistics import mean
from typing import Any

from benchmarks.projects import DATASETS, DESCRIPTIONS, finished_project
from benchmarks.recommended import DEMO, HELD_OUT, measure, print_recommended
from coldshot.methods.table import ADAPTERS

# ImageNet's 1,000 classes would take a CPU 20 minutes for each set of 80.
FOR_IMAGENET = {"openai": "openai7", "general": "small"}

Run = dict[str, Any]


def run(data: Path, dataset: str, model: str, templates: str) -> Run:
    """A project's metrics, with the rows of its confidence.csv as `ratings`."""
    if templates == "vdt":
        flags = ["--templates", DESCRIPTIONS[dataset], "--descriptions", DESCRIPTIONS[dataset]]
    else:
        flags = ["--templates", FOR_IMAGENET.get(templates, templates) if dataset == "imagenet" else templates]
    edits = {"fewshot.adapters": list(ADAPTERS) if templates == "vdt" else [], "hierarchy.enabled": templates != "vdt"}
    edits |= {"predict.method": "templates", "prompts.contexts": None, "fewshot.shots": [16] * (templates == "vdt")}
    with finished_project(data / dataset, ["--model", model, *flags], edits) as project:
        with (project / "results/main/confidence.csv").open(encoding="utf-8") as file:
            ratings = {(row["method"], row["score"]): row for row in csv.DictReader(file)}
        return {**json.loads((project / "results/main/metrics.json").read_text()), "ratings": ratings}


def print_table(title: str, runs: Mapping[str, Run]) -> None:
    def row(name: str, *keys: Any, digits: int = 1) -> None:
        found: list[Any] = [reduce(lambda block, key: block.get(key, {}), keys, run) for run in runs.values()]
        if figures := [float(figure) for figure in found if figure not in ({}, None)]:
            cells = [
                f"{float(figure):.{digits}f}" if figure not in ({}, None) else "" for figure in [*found, mean(figures)]
            ]
            print("|", " | ".join([name, *cells]), "|", flush=True)

    print("\n|", " | ".join([title, *runs, "mean"]), "|")
    methods = dict.fromkeys(method for run in runs.values() for method in run["methods"])
    for figure in ("top1", "top1_flagged", "top1_mean", "top1_std", "base", "new", "h", "h_std"):
        for method in methods:
            row(f"{method}, {figure}", "methods", method, figure)
    row("flagged, percent", "flagged", "any", "percent")
    row("bare, top1_unflagged", "methods", "bare", "top1_unflagged")
    for rated in product(("bare", "templates"), ("max_logit", "max_softmax", "margin", "consistency")):
        row(f"AUROC, {', '.join(rated)}", "ratings", rated, "auroc", digits=3)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds the datasets")
    parser.add_argument("model")
    parser.add_argument("--templates", nargs="+", default=["openai", "general", "openai7", "small", "vdt"])
    parser.add_argument("--datasets", nargs="+", default=DATASETS)
    parser.add_argument("--only", choices=["recommended", "papers"])
    parser.add_argument("--fashion", type=Path, default=DEMO / "fashion-mnist.parquet", help="from demo/make_demo.py")
    arguments = parser.parse_args()
    data = arguments.data.resolve()
    if arguments.only != "papers":
        sources = {name: data / name for name in arguments.datasets} | {HELD_OUT: arguments.fashion.resolve()}
        print_recommended(arguments.model, {name: measure(at, name, arguments.model) for name, at in sources.items()})
    for templates in arguments.templates if arguments.only != "recommended" else ():
        runs = {dataset: run(data, dataset, arguments.model, templates) for dataset in arguments.datasets}
        print_table(f"{arguments.model}, {templates}", runs)


if __name__ == "__main__":
    main()
