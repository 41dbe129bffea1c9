"""Which rows are scored, which are shots, and which calibrate."""

import shutil
from collections import Counter

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from coldshot.dataset.holdout import hold_out
from coldshot.dataset.manifest import images_to_label
from coldshot.dataset.shots import shot_candidates
from coldshot.errors import ColdshotError
from sample_sources import manifest, rows, scored
from samples import write_images


def shots(source, **options):
    return shot_candidates(manifest(source, **options)[0])[0]


@pytest.mark.parametrize("top", ["", "train/", "test/"])
def test_a_holdout_is_seeded_nested_and_blind_to_names(tmp_path, top, capsys):
    paths = write_images(tmp_path, *(f"{top}{label}/{n}.png" for label in ("cat", "dog") for n in range(8)))
    assert (len(scored(tmp_path)), shots(tmp_path)) == (16, {})
    three = shots(tmp_path, holdout=3)
    assert "6 held out as shots" in capsys.readouterr().err
    assert Counter(three.values()) == {"cat": 3, "dog": 3}
    assert len(scored(tmp_path, holdout=3)) == 10
    assert shots(tmp_path, holdout=2).keys() < three.keys() != shots(tmp_path, holdout=3, holdout_seed=1).keys()
    for number, path in enumerate(reversed(paths)):
        shutil.copy(path, path.with_name(f"copy {number}.png"))
        path.rename(path.with_name(f"new {number}.png"))
    assert shots(tmp_path, holdout=3) == three
    assert len(scored(tmp_path, holdout=3)) == 20


@given(st.lists(st.tuples(st.integers(0, 15), st.sampled_from(["a", "b", None])), min_size=8), st.integers(1, 3))
def test_no_copy_of_a_shot_is_scored(images, count):
    found = [
        {"sha256": f"h{n}", "label": label, "split": "", "scored": True, "calibrates": False} for n, label in images
    ]
    try:
        hold_out(found, count, 0)
    except ColdshotError:
        assume(False)
    held = {(row["sha256"], row["label"]) for row in found if not row["scored"] and row["label"]}
    assert not dict(held).keys() & {row["sha256"] for row in found if row["scored"]}
    assert len(held) == len(dict(held))
    assert 1 <= max(Counter(label for _, label in held).values()) <= count


def test_a_few_labels_among_blanks_can_all_be_shots(tmp_path, capsys):
    write_images(tmp_path, "a.png", "b.png", "c.png")
    (table := tmp_path / "table.csv").write_text("path,label\na.png,cat\nb.png,\nc.png,dog")
    assert scored(table) == {"a.png": "cat", "b.png": None, "c.png": "dog"}
    assert scored(table, holdout=16) == {"b.png": None}
    assert sorted(shots(table, holdout=16).values()) == ["cat", "dog"]
    assert "takes every labelled image of 'cat', 'dog'" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("paths", "options", "expected"),
    [
        ("train/cat/a.png b.png", {}, ["b.png"]),
        ("train/cat/a.png Unlabeled/2021/b.png c.png new/d.png", {}, ["Unlabeled/2021/b.png", "c.png", "new/d.png"]),
        ("train/cat/a.png calibration/cat/b.png unlabelled/c.png", {}, ["unlabelled/c.png"]),
        ("train/cat/a.png val/cat/b.png c.png", {"calibration_split": "val"}, ["c.png"]),
        ("train/cat/a.png test/cat/b.png c.png", {"split": "unlabelled"}, ["c.png"]),
    ],
)
def test_unlabelled_images_beside_train_are_the_ones_to_label(tmp_path, paths, options, expected):
    write_images(tmp_path, *paths.split())
    assert scored(tmp_path, **options) == dict.fromkeys(expected)
    assert list(shots(tmp_path, **options).values()) == manifest(tmp_path, **options)[1]["label"].to_pylist() == ["cat"]


def test_the_calibration_split_is_encoded_and_not_called_left_aside(tmp_path, capsys):
    write_images(tmp_path, "calibration/cat/a.png", "test/cat/b.png", "train/cat/c.png", "val/cat/d.png")
    assert list(images_to_label(manifest(tmp_path)[0]).values()) == ["calibration/cat/a.png", "test/cat/b.png"]
    assert capsys.readouterr().err.endswith(
        "1 images to label in test; 1 in calibration to calibrate the confidence; 1 in train for shots; "
        "1 in val left aside\n"
    )
    assert rows(tmp_path, "calibrates", calibration_split="val") == [(False,)] * 3 + [(True,)]
    assert rows(tmp_path, "calibrates", labelled=False) == [(False,)] * 4


@pytest.mark.parametrize(
    ("paths", "options", "message"),
    [
        ("cat/a.png dog/b.png", {"holdout": 1}, "leaves no image to label"),
        ("a.png b.png", {"holdout": 1}, "takes labelled images, and the dataset has none"),
        ("train/cat/a.png test/cat/b.png", {"holdout": 1}, "has a train split"),
        ("val/a.png test/cat/b.png", {"calibration_split": "val"}, "or has no labels"),
        ("train/cat/a.png val/cat/b.png", {"calibration_split": "val"}, "is being labelled"),
    ],
)
def test_mistakes_are_named(tmp_path, paths, options, message):
    write_images(tmp_path, *paths.split())
    with pytest.raises(ColdshotError, match=message):
        manifest(tmp_path, **options)
