"""How far `fast` vectors lie from `exact` ones, and what that does to top-1. See docs/performance.md."""

import argparse
import json
from pathlib import Path

import numpy as np

from benchmarks.projects import DATASETS, DESCRIPTIONS, finished_project
from coldshot.methods.arrays import Floats, unit
from coldshot.store.outputs.vectors import VectorStore

LEAN = {"confidence.views": [], "hierarchy.enabled": False, "fewshot.adapters": [], "vdt.random_words": 0}


def run(images: Path, model: str, precision: str) -> tuple[Floats, Floats, float]:
    """The vectors of the images and of the texts, and the top-1 of the dataset's own template."""
    preset = DESCRIPTIONS[images.name]
    described = images.name != "imagenet"  # whose 17,000 sentences are a long wait in fp32
    flags = ["--model", model, "--templates", preset, *(["--descriptions", preset] if described else [])]
    with finished_project(images, flags, LEAN | {"model.precision": precision}) as project:
        kinds = ["image", "prompt", *(["description"] if described else [])]
        pictures, *texts = (VectorStore(project / f"cache/main/{kind}_vectors").read() for kind in kinds)
        metrics = json.loads((project / "results/main/metrics.json").read_text())
    return pictures, np.concatenate(texts), metrics["methods"]["templates"]["top1"]


def distance(fast: Floats, exact: Floats) -> str:
    cosines = (unit(fast) * unit(exact)).sum(axis=1)
    stretch = np.abs(np.linalg.norm(fast, axis=1) / np.linalg.norm(exact, axis=1) - 1).max()
    return f"{len(fast):,} | {cosines.mean():.5f} | {cosines.min():.4f} | {stretch:.2%}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds the datasets")
    parser.add_argument("model")
    arguments = parser.parse_args()
    for dataset in DATASETS:
        fast, exact = (run(arguments.data.resolve() / dataset, arguments.model, tier) for tier in ("fast", "exact"))
        cells = [dataset, distance(fast[0], exact[0]), distance(fast[1], exact[1]), f"{fast[2]:.1f} / {exact[2]:.1f}"]
        print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
