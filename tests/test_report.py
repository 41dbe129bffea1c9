import csv

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from coldshot.data.manifest import MANIFEST
from coldshot.report.evaluation import evaluate
from coldshot.report.metrics import accuracies, mean_class_recall
from coldshot.report.spreadsheet import write_csv


def test_accuracies_by_hand():
    figures = accuracies(np.array([[0, 1], [0, 2], [1, 0], [0, 1]]), np.array([0, 0, 0, 2]))
    assert (figures["top1"], figures["top5"], figures["mean_class_recall"]) == (50, 75, 33.33)
    assert (figures["top1_low"], figures["top1_high"]) == (15, 85)


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=1))
def test_an_interval_holds_its_figure_and_is_never_a_point(pairs):
    best, labels = np.array(pairs).T
    figures = accuracies(best[:, None], labels)
    for name in ("top1", "top5", "mean_class_recall"):
        assert 0 <= figures[f"{name}_low"] <= figures[name] <= figures[f"{name}_high"] <= 100
        assert figures[f"{name}_low"] < figures[f"{name}_high"]


@pytest.mark.parametrize(
    ("sizes", "recalls"),
    [([20] * 10, [0.8] * 10), ([1, 2] * 50, [0.7, 0.9] * 50), ([200] * 9 + [2], [0.99] * 9 + [0.5])],
    ids=["balanced", "one or two images each", "a rare hard class"],
)
def test_the_recall_interval_covers_the_truth(sizes, recalls):
    labels, random = np.repeat(np.arange(len(sizes)), sizes), np.random.default_rng(0)
    draws = random.random((1000, len(labels))) < np.array(recalls)[labels]
    intervals = np.array([mean_class_recall(right, labels)[1:] for right in draws])
    assert ((intervals[:, 0] <= np.mean(recalls)) & (np.mean(recalls) <= intervals[:, 1])).mean() >= 0.935


def test_evaluation_joins_by_hash_and_reports_what_needs_a_look():
    files = [
        ("test/a", "1", "test", "cat", None, True),
        ("test/bad", "2", "test", "cat", None, True),
        ("test/b", "3", "test", "dog", None, True),
        ("test/b again", "3", "test", "cat", None, True),
        ("test/link", None, "test", "dog", "a broken link", True),
        ("test/loose", "4", "test", None, None, True),
        ("train/a", "1", "train", "cat", None, False),
    ]
    rankings = {
        "method": ["bare"] * 3,
        "sha256": ["4", "3", "1"],
        "classes": [[0, 1], [1, 0], [0, 1]],
        "probabilities": [[0.55, 0.45], [0.9, 0.1], [0.8, 0.2]],
        "flipped_class": [0, 1, 1],
    }
    results = evaluate(
        pa.table(list(map(list, zip(*files, strict=True))), schema=MANIFEST),
        pa.table({"id": ["cat", "dog"], "name": ["a cat", "a dog"]}),
        pa.table({"sha256": ["2"], "reason": ["cut short"]}),
        pa.table(rankings),
        method="bare",
        threshold=0.6,
    )
    predictions = results.predictions.to_pydict()
    assert predictions["path"] == ["test/a", "test/b", "test/b again", "test/loose"]
    assert predictions["prediction"] == ["cat", "dog", "dog", "cat"]
    assert predictions["low_confidence"] == [True, False, False, True]  # by the flip; by the threshold
    assert results.metrics["methods"]["bare"]["top1"] == 66.67
    assert results.metrics["images"] == {
        "predicted": 4,
        "labelled": 3,
        "low_confidence": 2,
        "skipped": 2,
        "duplicated": 4,
    }
    assert results.skipped["reason"].to_pylist() == ["cut short", "a broken link"]
    assert [(row["path"], row["across_splits"], row["labels_differ"]) for row in results.duplicates.to_pylist()] == [
        ("test/a", True, False),
        ("train/a", True, False),
        ("test/b", False, True),
        ("test/b again", False, True),
    ]


def test_no_cell_is_a_formula(tmp_path):
    cells = {"=1+1": "'=1+1", "@x": "'@x", "-1+A1": "'-1+A1", " +x": "' +x", "-1": "-1", 'a,"b"\n': 'a,"b"\n'}
    write_csv(tmp_path / "a.csv", pa.table({"name": list(cells)}))
    with (tmp_path / "a.csv").open(newline="") as file:
        assert [row["name"] for row in csv.DictReader(file)] == list(cells.values())
