"""How well suspects.csv finds labels that were changed at random, beside Cleanlab on the same vectors.

Cleanlab and scikit-learn come with the extra `peers`. Without them their rows are left out.
"""

import argparse
from collections import defaultdict
from collections.abc import Callable, Iterator
from importlib.util import find_spec
from pathlib import Path
from statistics import mean

import numpy as np
import pyarrow as pa

from benchmarks.regression import joined, tuned_regression
from coldshot.classifier.prompts import text_side
from coldshot.evaluation.suspects import LIKELY, find_suspects, stored_vectors
from coldshot.methods.arrays import Floats, Indices, unit
from coldshot.project.layout import DatasetPaths
from coldshot.project.outputs import Outputs
from coldshot.store.outputs.tables import read_table

CHANGED, SEEDS, FOLDS = 0.1, range(10), 5


def measure_suspects(project: Path) -> dict[str, float]:
    """By row name, a mean over the seeds, for a finished project whose dataset `main` has labels."""
    outputs, found = Outputs(DatasetPaths("main", project)), defaultdict(list)
    for name, figure in _trials(outputs):
        found[name].append(figure)
    return {name: mean(figures) for name, figures in found.items()}


def _trials(outputs: Outputs) -> Iterator[tuple[str, float]]:
    stores, ids, given = outputs.stored_images(), outputs.classes["id"].to_pylist(), read_table(outputs.paths.given)
    texts, manifest = text_side(outputs.prompts, outputs.sentences).mixture.linear, read_table(outputs.paths.manifest)
    homes = {sha256 for store in stores for sha256 in store.hashes}
    files = {row["sha256"]: row for row in manifest.to_pylist() if row["label"] and row["sha256"] in homes}
    manifest, hashes = pa.Table.from_pylist(list(files.values()), manifest.schema), np.array(list(files))
    truth, in_train = np.array([ids.index(row["label"]) for row in files.values()]), ~manifest["scored"].to_numpy()

    def ours(labels: Indices) -> tuple[Indices, int]:
        column = pa.array(np.array(ids)[labels])
        relabelled = manifest.set_column(manifest.column_names.index("label"), "label", column)
        table = find_suspects(relabelled, outputs.classes, given, stores, texts)
        places = {sha256: place for place, sha256 in enumerate(files)}
        likely = int((table["wrong"].to_numpy() >= LIKELY).sum())
        return np.array([places[sha256] for sha256 in table["sha256"].to_pylist()], np.intp), likely

    def vectors(detail: bool) -> Floats:
        return stored_vectors([store.detail or store if detail else store for store in stores], hashes)

    plain = unit(vectors(detail=False))
    rankers: dict[str, Callable[[Indices], tuple[Indices, int]]] = {"coldshot": ours}
    if find_spec("cleanlab") and np.bincount(truth).min() >= 2 * FOLDS:  # it needs each class in each fold
        both = joined(plain, vectors(detail=True))
        rankers["Cleanlab"] = _cleanlab(both, truth)
    for name, ranker in rankers.items():
        yield f"{name}: called wrong with none changed", ranker(truth)[1]
        for seed in SEEDS:
            labels = _changed(truth, len(ids), seed)
            order, called = ranker(labels)
            changed = labels != truth
            yield f"{name}: changed among as many", 100 * changed[order[: changed.sum()]].sum() / changed.sum()
            if count := (changed & in_train).sum():
                yield (
                    f"{name}: the same in the train split",
                    100 * changed[order[in_train[order]][:count]].sum() / count,
                )
            yield f"{name}: called wrong for each 100 changed", 100 * called / changed.sum()


def _changed(truth: Indices, count: int, seed: int) -> Indices:
    random, labels = np.random.default_rng(seed), truth.copy()
    rows = random.permutation(len(truth))[: round(CHANGED * len(truth))]
    labels[rows] = (truth[rows] + random.integers(1, count, len(rows))) % count
    return labels


def _cleanlab(features: Floats, truth: Indices) -> Callable[[Indices], tuple[Indices, int]]:
    """As its guide has it: a cross-validated logistic regression. The penalty is tuned once, on changed labels."""
    from cleanlab.filter import find_label_issues
    from cleanlab.rank import get_label_quality_scores
    from sklearn.model_selection import cross_val_predict

    model = tuned_regression(features, _changed(truth, int(truth.max()) + 1, SEEDS[0]), "neg_log_loss")

    def ranker(labels: Indices) -> tuple[Indices, int]:
        shares = cross_val_predict(model, features, labels, cv=FOLDS, method="predict_proba")
        return np.argsort(get_label_quality_scores(labels, shares)), int(
            find_label_issues(labels, shares, n_jobs=1).sum()
        )

    return ranker


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("projects", type=Path, nargs="+", help="finished projects")
    for project in parser.parse_args().projects:
        for name, figure in measure_suspects(project).items():
            print(f"| {project} | {name} | {figure:.1f} |", flush=True)
