import csv

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from coldshot.classifier.decisions import NOT_GIVEN
from coldshot.classifier.given import Given
from coldshot.classifier.scores import SCORES, Scores
from coldshot.dataset.files import sort_files
from coldshot.dataset.manifest import MANIFEST
from coldshot.evaluation.evaluate import Answers, evaluate
from coldshot.evaluation.failures import near_misses
from coldshot.evaluation.metrics import accuracies, mean_class_recall
from coldshot.methods.ranking import Ranking
from coldshot.userfiles.spreadsheet import write_csv
from samples import DEFAULTS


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


def test_evaluation_scores_each_file_and_reports_what_needs_a_look():
    files = [
        ("test/a", "1", "test", "cat", None, True),
        ("test/bad", "2", "test", "cat", None, True),
        ("test/b", "3", "test", "dog", None, True),
        ("test/b again", "3", "test", "cat", None, True),
        ("test/link", None, "test", "dog", "a broken link", True),
        ("test/loose", "4", "test", None, None, True),
        ("train/a", "1", "train", "cat", None, False),
    ]
    ranking = Ranking(*map(np.array, ([[0, 1], [1, 0], [0, 1]], [1.0, 2.0, 3.0], [0.55, 0.9, 0.8], [0.2, 2.2, 1.4])))
    audit = sort_files(
        pa.table([*map(list, zip(*files, strict=True)), [False] * len(files)], schema=MANIFEST),
        pa.table({"sha256": ["2"], "reason": ["cut short"]}),
    )
    classes = pa.table({"id": ["cat", "dog"], "name": ["a cat", "a dog"]})
    answers = Answers(
        dict.fromkeys(("bare", "templates"), Scores(ranking)),
        votes=np.array([[0, 0], [1, 1], [0, 1]]),
        flags={"any": np.array([False, False, True])},
        choices=SCORES.empty_table(),
        given=Given(np.full(3, NOT_GIVEN), *np.zeros((3, 3), bool), {}),
        own_methods=[],
        taught={},
        shot_sizes=np.zeros(2, int),
    )
    params = DEFAULTS.confidence.model_copy(update={"threshold": 0.6, "abstain": [50]})
    results = evaluate(audit, np.array([2, 1, 1, 0]), classes, np.array([False, True]), answers, [], "bare", params)
    predictions = results.sheets["predictions"].to_pydict()
    assert predictions["consistency"] == [0.5, 1, 1, 1]
    assert results.metrics["flagged"] == {"any": {"images": 1, "percent": 25, "top1": 100}}
    assert results.metrics["methods"]["bare"]["top1_unflagged"] == 50
    assert results.metrics["confidence"]["max_logit"] == {"auroc": 0.75, "aurc": 0.1944, "top1_abstain_50": 75}
    assert predictions["path"] == ["test/a", "test/b", "test/b again", "test/loose"]
    assert predictions["prediction"] == ["cat", "dog", "dog", "cat"]
    assert predictions["low_confidence"] == [True, False, False, True]  # flagged; by the threshold
    assert results.metrics["methods"]["bare"]["top1"] == 66.67
    assert results.metrics["images"] == {
        "predicted": 4,
        "labelled": 3,
        "given": 0,
        "low_confidence": 2,
        "skipped": 2,
        "duplicated": 4,
    }
    assert audit.skipped["reason"].to_pylist() == ["cut short", "a broken link"]
    assert [(row["path"], row["across_splits"], row["labels_differ"]) for row in audit.duplicates.to_pylist()] == [
        ("test/a", True, False),
        ("train/a", True, False),
        ("test/b", False, True),
        ("test/b again", False, True),
    ]


def test_near_misses_by_hand():
    best = np.array([[1, 0], [2, 0], [2, 0], [0, 1], [1, 2], [2, 1], [0, 1]])
    labels, classes = np.array([0, 0, 0, 0, 0, 1, 2]), pa.table({"id": list("abc"), "name": list("ABC")})
    assert [tuple(row.values()) for row in near_misses({"bare": best}, labels, classes).to_pylist()] == [
        ("bare", "b", "B", 1, 1, 100, "C (1)"),
        ("bare", "a", "A", 5, 3, 60, "C (2); B (1)"),
    ]


def test_no_cell_is_a_formula(tmp_path):
    cells = {"=1+1": "'=1+1", "@x": "'@x", "-1+A1": "'-1+A1", " +x": "' +x", "-1": "-1", 'a,"b"\n': 'a,"b"\n'}
    write_csv(tmp_path / "a.csv", pa.table({"name": list(cells)}))
    with (tmp_path / "a.csv").open(newline="") as file:
        assert [row["name"] for row in csv.DictReader(file)] == list(cells.values())


def test_a_write_that_fails_leaves_the_old_file_whole(tmp_path):
    write_csv(tmp_path / "a.csv", pa.table({"name": ["old"]}))
    not_utf8 = pa.array([b"\xff"]).view(pa.string())
    with pytest.raises(UnicodeDecodeError):
        write_csv(tmp_path / "a.csv", pa.table({"name": not_utf8}))
    assert [file.read_text() for file in tmp_path.iterdir()] == ["name\nold\n"]
