import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from coldshot.dataset.label_use import given_labels
from coldshot.dataset.manifest import MANIFEST
from coldshot.evaluation.suspects import find_suspects
from coldshot.methods.suspects import judge
from coldshot.store.images import Images
from worlds import World


def changed(world, labels, count):
    rows, noisy = world.random.permutation(len(labels))[:count], labels.copy()
    noisy[rows] = (labels[rows] + world.random.integers(1, world.count, count)) % world.count
    return rows, noisy


@pytest.mark.parametrize(
    ("classes", "sizes", "text_error"),
    [(8, 50, 0.9), (8, 50, 30), (2, 200, 0.9), (4, [300, 60, 30, 10], 0.9), (200, 2, 0.2)],
    ids=["even", "a useless text", "two classes", "skewed", "two images a class"],
)
def test_changed_labels_come_first_and_are_about_as_many_as_expected(classes, sizes, text_error):
    world = World(classes=classes, text_error=text_error)
    images, labels = world.images(sizes)
    rows, noisy = changed(world, labels, 40)
    numbers = world.random.permutation(len(labels))
    verdicts = judge(images, None, noisy, numbers, world.texts.mixture.linear)
    assert np.isin(np.argsort(-verdicts.log_odds)[:40], rows).mean() >= 0.95
    assert 35 <= (verdicts.log_odds > 0).sum() <= 45
    assert (verdicts.best == labels).mean() >= ((images @ world.classes.T).argmax(axis=1) == labels).mean() - 0.02
    assert (judge(images, None, labels, numbers, world.texts.mixture.linear).log_odds > 0).sum() <= 1


def test_the_detail_tells_what_the_vector_does_not():
    world = World()
    detail, labels = world.images(30)
    rows, noisy = changed(world, labels, 24)
    images = detail[world.random.permutation(len(labels))]
    verdicts = judge(images, 40 * detail, noisy, world.random.permutation(len(labels)), world.texts.mixture.linear)
    assert np.isin(np.argsort(-verdicts.log_odds)[:24], rows).mean() >= 0.9


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 2)), min_size=1, max_size=12, unique=True))
@settings(max_examples=25)
def test_any_few_labels_get_finite_verdicts(pairs):
    world, (numbers, labels) = World(classes=3, width=8), np.array(pairs).T
    verdicts = judge(world.images(2)[0][numbers], np.ones((len(pairs), 8), np.float32), labels, numbers, world.classes)
    assert all(np.isfinite(column).all() for column in verdicts)


def suspects(relabelled, label_file=(), copies=()):
    """Of 3 classes with 30 images each. The even images are in the test split, and the odd ones in the train split."""
    world = World(classes=3)
    vectors, labels = world.images(30)
    files = [(str(n), str(n), ("test", "train")[n % 2], relabelled.get(n, "abc"[k])) for n, k in enumerate(labels)]
    rows = [(*file, None, file[2] == "test", False) for file in [*files, *copies]]
    manifest = pa.Table.from_pylist([dict(zip(MANIFEST.names, row, strict=True)) for row in rows], MANIFEST)
    classes = pa.table({"id": list("abc"), "name": list("abc")})
    own = [{"path": str(n), "sha256": "", "label": label, "purpose": purpose} for n, label, purpose in label_file]
    stores = [
        Images([*map(str, range(first, 90, 2))], ["raw"], lambda start, stop, at=first: vectors[at::2][start:stop])
        for first in (0, 1)
    ]
    found = find_suspects(
        manifest, classes, given_labels(manifest, classes, {"f": own}, []), stores, 50 * world.classes
    )
    assert found["wrong"].to_pylist() == sorted(found["wrong"].to_pylist(), reverse=True)
    return {(r["path"], r["split"], r["label"], r["prediction"]) for r in found.to_pylist() if r["wrong"] > 0.5}


def test_suspects_are_found_in_both_splits_and_among_copies():
    copies = [("same", "4", "test", "c"), ("other", "6", "train", "b")]
    assert suspects({4: "c", 35: "a"}, copies=copies) == {
        ("4", "test", "c", "a"),
        ("same", "test", "c", "a"),
        ("35", "train", "a", "b"),
        ("other", "train", "b", "a"),
    }


def test_a_label_that_the_user_has_checked_leaves_the_list():
    wrong = {4: "c", 35: "a", 37: "a", 80: "a", 82: "b"}
    checked = [(4, "c", "shot"), (35, "b", "shot"), (37, "none", "shot"), (80, "a", "audit")]
    assert suspects(wrong, checked) == {("82", "test", "b", "c")}
