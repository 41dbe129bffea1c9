"""Top-1 of models and template sets, each through `coldshot init` and `dvc repro`. See docs/accuracy.md."""

import argparse
import csv
import json
import subprocess
import sys
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

DATASETS = ("imagenet", "eurosat", "dtd10", "pets")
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
# The places, in OpenAI's list of 80, of the 7 that they found to do as well on ImageNet.
OPENAI_7 = (73, 7, 44, 69, 35, 67, 64)


def class_file(data: Path, dataset: str, work: Path) -> list[str]:
    """The --classes flag, for the datasets whose folders are not their names."""
    if dataset == "imagenet":
        wnids = [line.split()[0] for line in (data / "imagenet/synset_words.txt").read_text().splitlines()]
        names = json.loads((data / "prompts/en_classnames.json").read_text())["imagenet1k"]
        rows = list(zip(wnids, names, strict=True))
    elif dataset == "eurosat":
        rows = list(EUROSAT.items())
    else:
        return []
    with (work / "classes.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("id", "name"), *rows])
    return ["--classes", str(work / "classes.csv")]


def template_source(data: Path, templates: str, work: Path) -> str:
    openai = data / "prompts/en_zeroshot_classification_templates.json"
    if templates == "openai7":
        eighty = json.loads(openai.read_text())["imagenet1k"]
        (work / "seven.json").write_text(json.dumps([eighty[place] for place in OPENAI_7]))
        return str(work / "seven.json")
    return f"{openai}#imagenet1k" if templates == "openai80" else templates


def top1(data: Path, dataset: str, model: str, templates: str) -> dict[str, float]:
    with TemporaryDirectory() as folder:
        work = Path(folder)
        flags = ["--images", str(data / dataset), "--model", model, *class_file(data, dataset, work)]
        flags += ["--templates", template_source(data, templates, work)]
        subprocess.run(["coldshot", "init", work / "project", *flags], check=True, stdout=sys.stderr)
        subprocess.run(["dvc", "repro"], cwd=work / "project", check=True, stdout=sys.stderr)
        methods = json.loads((work / "project/results/main/metrics.json").read_text())["methods"]
    return {method: figures["top1"] for method, figures in methods.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds the datasets and prompts/")
    parser.add_argument("model")
    parser.add_argument("--templates", nargs="+", default=["openai7", "openai80", "small", "general"])
    parser.add_argument("--datasets", nargs="+", default=DATASETS)
    arguments = parser.parse_args()

    def row(name: str, figures: list[float]) -> None:
        print("|", " | ".join([name, *(f"{figure:.1f}" for figure in [*figures, mean(figures)])]), "|", flush=True)

    print("|", " | ".join([arguments.model, *arguments.datasets, "mean"]), "|")
    for number, templates in enumerate(arguments.templates):
        runs = [top1(arguments.data.resolve(), dataset, arguments.model, templates) for dataset in arguments.datasets]
        if number == 0:
            row("bare", [run["bare"] for run in runs])
        row(templates, [run["templates"] for run in runs])


if __name__ == "__main__":
    main()
