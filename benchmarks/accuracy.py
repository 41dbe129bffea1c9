"""The tables of docs/accuracy.md, each dataset through `coldshot init` and `dvc repro`."""

import argparse
import csv
import json
import os
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory
from typing import Any

DATASETS = ("imagenet", "eurosat", "dtd10", "pets")
# ImageNet's 1,000 classes would take a CPU 20 minutes for each set of 80.
FOR_IMAGENET = {"openai": "openai7", "general": "small"}
EUROSAT = {
    "AnnualCrop": "annual crop land",
    "Forest": "forest",
    "HerbaceousVegetation": "herbaceous vegetation land",
    "Highway": "highway or road",
    "Industrial": "industrial buildings",
    "Pasture": "pasture land",
    "PermanentCrop": "permanent crop land",
    "Residential": "residential buildings",
    "River": "river",
    "SeaLake": "sea or lake",
}

Run = dict[str, Any]


def class_flags(dataset: str, work: Path) -> list[str]:
    """For the datasets whose folders are not their names."""
    if dataset == "eurosat":
        with (work / "classes.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([("id", "name"), *EUROSAT.items()])
        return ["--classes", str(work / "classes.csv")]
    return ["--classes", "imagenet"] if dataset == "imagenet" else []


def run(data: Path, dataset: str, model: str, templates: str) -> Run:
    """A project's metrics, with the rows of its confidence.csv as `ratings`."""
    templates = FOR_IMAGENET.get(templates, templates) if dataset == "imagenet" else templates
    with TemporaryDirectory() as folder:
        project = Path(folder, "project")
        flags = ["--images", str(data / dataset), "--model", model, "--templates", templates]
        flags += class_flags(dataset, Path(folder))
        subprocess.run(["coldshot", "init", project, *flags], check=True, stdout=sys.stderr)
        subprocess.run(["dvc", "repro"], cwd=project, check=True, stdout=sys.stderr)
        with (project / "results/main/confidence.csv").open(encoding="utf-8") as file:
            ratings = {(row["method"], row["score"]): row for row in csv.DictReader(file)}
        return {**json.loads((project / "results/main/metrics.json").read_text()), "ratings": ratings}


def print_tables(title: str, runs: Mapping[str, Run], methods: Sequence[str]) -> None:
    def row(name: str, figure: Callable[[Run, Any], Any], key: Any, digits: int = 1) -> None:
        figures = [float(figure(run, key)) for run in runs.values()]
        print("|", " | ".join([name, *(f"{value:.{digits}f}" for value in [*figures, mean(figures)])]), "|")

    print("\n|", " | ".join([title, *runs, "mean"]), "|")
    for method in methods:
        row(method, lambda run, method: run["methods"][method]["top1"], method)
    row("flagged, %", lambda run, test: run["flagged"][test]["percent"], "any")
    for method in methods:
        row(f"{method}, flagged", lambda run, method: run["methods"][method]["top1_flagged"], method)
    row("bare, not flagged", lambda run, method: run["methods"][method]["top1_unflagged"], "bare")
    for method in ("bare", "templates"):
        for score in ("max_logit", "max_softmax", "margin", "consistency", "all_agree"):
            row(f"AUROC of {score} for {method}", lambda run, key: run["ratings"][key]["auroc"], (method, score), 3)
    sys.stdout.flush()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds the datasets")
    parser.add_argument("model")
    parser.add_argument("--templates", nargs="+", default=["openai", "general", "openai7", "small"])
    parser.add_argument("--datasets", nargs="+", default=DATASETS)
    arguments = parser.parse_args()
    data = arguments.data.resolve()
    os.environ.setdefault("COLDSHOT_DOWNLOADS", str(data / "prompts"))
    for templates in arguments.templates:
        runs = {dataset: run(data, dataset, arguments.model, templates) for dataset in arguments.datasets}
        methods = [m for m in next(iter(runs.values()))["methods"] if all(m in r["methods"] for r in runs.values())]
        print_tables(f"{arguments.model}, {templates}", runs, methods)


if __name__ == "__main__":
    main()
