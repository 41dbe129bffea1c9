"""The tables of the recommended classifiers, for benchmarks.accuracy."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from statistics import mean

from benchmarks import trials, trust
from benchmarks.draws import Draws, means
from benchmarks.many_labels import measure_many_labels
from benchmarks.projects import DESCRIPTIONS, finished_project
from benchmarks.suspects import measure_suspects
from coldshot.files import read_json

DEMO = Path(__file__).parents[1] / "demo"
HINTS = {"eurosat": "satellite images of land", "dtd10": "textures", "pets": "pets"}
HELD_OUT, HELD_OUT_HINT = "fashion", "small grey product photos of clothes"
METHODS = ("templates", "vdt", "zero_shot", "transductive")
TRIALS = (
    *(trials.ingredients, trials.curves, trials.baselines, trials.folders, trials.partial_labels, trials.rounds),
    *(trials.suggestions, trust.flag, trust.ranking, trust.calibration, trust.unlisted),
)
IN_THOUSANDTHS = ("ranking", "unlisted")
Tables = dict[str, dict[str, float]]


def tables_of(project: Path) -> Iterator[tuple[str, dict[str, float]]]:
    draws = Draws(project)
    methods = read_json(draws.outputs.paths.metrics)["methods"]
    yield "top1", {f"`{name}`": methods[name]["top1"] for name in METHODS if name in methods}
    yield from ((trial.__name__, means(trial(draws))) for trial in TRIALS)
    if draws.has_shots:
        yield "every label", measure_many_labels(project)
        yield "suspects", measure_suspects(project)


def measure(images: Path, dataset: str, model: str) -> Tables:
    """ImageNet goes without descriptions and the flipped view, which would take a CPU half an hour more."""
    edits: dict[str, object] = {
        "hierarchy.enabled": False,
        "fewshot.adapters": [],
        "fewshot.max_seeds": 1,
        "fewshot.seeds": [0],
    }
    if dataset == "imagenet":
        flags, edits["confidence.views"] = ["--templates", "small"], []
    else:
        flags = ["--templates", "general", "--domain", HINTS.get(dataset, HELD_OUT_HINT)]
        flags += ["--descriptions", DESCRIPTIONS.get(dataset, str(DEMO / "descriptions.yaml"))]
    with finished_project(images, ["--model", model, *flags], edits) as project:
        return dict(tables_of(project))


def print_recommended(model: str, by_dataset: Mapping[str, Tables]) -> None:
    """The mean leaves out the last column, which is a check on data that the constants were not chosen on."""
    tables: dict[str, dict[str, dict[str, float]]] = defaultdict(lambda: defaultdict(dict))
    for dataset, own in by_dataset.items():
        for title, rows in own.items():
            for row, figure in rows.items():
                tables[title][row][dataset] = figure
    datasets = [name for name in by_dataset if name != HELD_OUT]
    for title, table in tables.items():
        print("\n|", " | ".join([f"{model}, {title}", *datasets, "mean", HELD_OUT]), "|")
        for row, found in table.items():
            shared = [found[name] for name in datasets if name in found]
            figures = [*map(found.get, datasets), mean(shared) if shared else None, found.get(HELD_OUT)]
            cells = ["" if f is None else f"{f:.{3 if title in IN_THOUSANDTHS else 1}f}" for f in figures]
            print("|", " | ".join([row, *cells]), "|", flush=True)
