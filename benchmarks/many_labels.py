"""`auto` with a whole train split, beside a logistic regression that is tuned on the same vectors.

Make the dataset with `python demo/make_demo.py --train-images 200 --test-images 50 --out FILE`.
"""

import argparse
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from benchmarks.regression import joined, tuned_regression
from coldshot.config.views import View
from coldshot.dataset.shots import TRAIN_SEED
from coldshot.files import read_json
from coldshot.methods.arrays import unit
from coldshot.project.layout import DatasetPaths
from coldshot.project.outputs import Outputs


def measure_many_labels(project: Path) -> dict[str, float]:
    """Top-1 by row name, for a finished project whose dataset `main` has a train split and a labelled test split."""
    outputs = Outputs(paths := DatasetPaths("main", project))
    methods = read_json(paths.metrics)["methods"]
    figures = {f"`{name}`, every label": methods[name]["top1"] for name in ("semi_supervised", "few_shot")}
    if not find_spec("sklearn"):
        return figures

    train, test, ids = outputs.train, outputs.images, outputs.classes["id"].to_pylist()
    assert train
    rows, labels, _ = train.of_seed(TRAIN_SEED)
    files = outputs.files.images
    scored, truth = test.rows(files["sha256"].to_pylist()), [ids.index(label) for label in files["label"].to_pylist()]
    parts = [unit(np.concatenate([train.views[rows, 0], test.take(View.RAW, scored)]))]
    peers = {"tuned logistic regression, without detail": joined(*parts)}
    if train.detail is not None and test.detail:
        detail = np.concatenate([train.detail[rows, 0], test.detail.take(View.RAW, scored)])
        peers["tuned logistic regression"] = joined(*parts, detail)
    for name, features in peers.items():
        model = tuned_regression(features[: len(rows)], labels, "accuracy")
        figures[name] = 100 * model.score(features[len(rows) :], truth)
    return figures


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("project", type=Path, help="a finished project")
    for name, figure in measure_many_labels(parser.parse_args().project).items():
        print(f"| {name} | {figure:.1f} |")
