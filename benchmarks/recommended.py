"""The tables of the recommended classifiers, for benchmarks.accuracy."""

import json
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from statistics import mean

from benchmarks.projects import DESCRIPTIONS, finished_project
from benchmarks.trials import SEEDS, Trials, means

DEMO = Path(__file__).parents[1] / "demo"
HINTS = {"eurosat": "satellite images of land", "dtd10": "textures", "pets": "pets"}
HELD_OUT, HELD_OUT_HINT = "fashion", "small grey product photos of clothes"
METHODS = ("templates", "vdt", "zero_shot", "transductive", "few_shot", "clip_a_self")
IN_THOUSANDTHS = ("confidence", "unlisted")


def measure(images: Path, dataset: str, model: str) -> dict[str, dict[str, float]]:
    hint = HELD_OUT_HINT if dataset == HELD_OUT else HINTS.get(dataset)
    flags = ["--model", model, "--descriptions", DESCRIPTIONS.get(dataset, str(DEMO / "descriptions.yaml"))]
    flags += ["--templates", "small" if dataset == "imagenet" else "general", *(["--domain", hint] if hint else [])]
    edits = {"hierarchy.enabled": False, "fewshot.adapters": ["clip_a_self"], "fewshot.max_seeds": len(SEEDS)}
    with finished_project(images, flags, edits) as project:
        methods, trials = json.loads((project / "results/main/metrics.json").read_text())["methods"], Trials(project)
        tables = {
            figure: {f"`{name}`": methods[name][figure] for name in METHODS if figure in methods.get(name, ())}
            for figure in ("top1", "gain_low", "gain_high", "h")
        }
        names = ("ingredients", "curves", "uneven_shots", "folders", *IN_THOUSANDTHS, "trust", "suggestions")
        return tables | {name: means(getattr(trials, name)()) for name in names}


def print_recommended(data: Path, datasets: Sequence[str], model: str, fashion: Path) -> None:
    """The mean leaves out the last column, which is a check on data that the defaults were not chosen for."""
    tables: dict[str, dict[str, dict[str, float]]] = defaultdict(lambda: defaultdict(dict))
    for dataset, images in ({name: data / name for name in datasets} | {HELD_OUT: fashion}).items():
        for title, rows in measure(images, dataset, model).items():
            for row, figure in rows.items():
                tables[title][row][dataset] = figure
    for title, table in tables.items():
        print("\n|", " | ".join([f"{model}, {title}", *datasets, "mean", HELD_OUT]), "|")
        for row, found in sorted(table.items()) if title == "folders" else table.items():
            shared = [found[name] for name in datasets if name in found]
            figures = [*map(found.get, datasets), mean(shared) if shared else None, found.get(HELD_OUT)]
            cells = ["" if f is None else f"{f:.{3 if title in IN_THOUSANDTHS else 1}f}" for f in figures]
            print("|", " | ".join([row, *cells]), "|", flush=True)
