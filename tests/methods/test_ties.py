"""Of classes with the same text the earlier wins, whatever the BLAS kernel does to the last bits."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from coldshot.classifier.recommended import apply, fit
from coldshot.classifier.shots import Shots
from coldshot.classifier.tasks import Tasks
from coldshot.methods.arrays import cosines, unit
from coldshot.methods.examples import Examples
from coldshot.methods.hierarchy.consistency import votes
from coldshot.methods.ranking import rank
from coldshot.methods.recommended.zero_shot import Texts
from coldshot.methods.table import module_of, of_stage
from coldshot.methods.ties import first_twins, level
from coldshot.store.images import Images
from samples import DEFAULTS
from worlds import World

TWINS = {37: 0, 38: 5, 40: 5, 42: 17}  # the last columns are those that a kernel's tail computes


def with_twins(seed):
    world = World(seed, classes=43, width=50, text_error=0.3)
    world.members["templates"][:, list(TWINS)] = world.members["templates"][:, list(TWINS.values())]
    world.texts = Texts.of(world.vectors, world.members, [], 50.0)
    return world


def assert_in_order(best):
    for later, first in TWINS.items():
        for row in best[(best == later).any(axis=1)].tolist():
            assert first in row[: row.index(later)]


@given(st.lists(st.integers(0, 6), min_size=1, max_size=30), st.sampled_from([0, 1e-8]))
def test_twins_are_the_rows_that_are_the_same(rows, noise):
    random = np.random.default_rng(0)
    vectors = np.float32(unit(random.normal(size=(7, 9)))[rows] + noise * random.normal(size=(len(rows), 9)))
    assert first_twins(vectors).tolist() == [rows.index(row) for row in rows]


def test_only_twins_that_nothing_has_told_apart_are_levelled():
    scores = np.float32([[1, 1.0001, 1.0002, 5], [1, 0, 3, 3.0001]])
    assert (
        level(scores.copy(), np.array([0, 1, 0, 0])).tolist()
        == np.float32([[1.0002, 1.0001, 1.0002, 5], [1, 0, 3.0001, 3.0001]]).tolist()
    )


@pytest.mark.parametrize("batch", [1, 7, 400])
@pytest.mark.parametrize("seed", range(2))
def test_in_every_method_and_batch_the_earlier_twin_comes_first(seed, batch, monkeypatch):
    monkeypatch.setattr("coldshot.store.images.ROWS_AT_ONCE", batch)
    world, alike = with_twins(seed), [*TWINS, *TWINS.values()]
    vectors = world.images([20 * (k in alike) for k in range(43)])[0]
    images = Images([str(n) for n in range(len(vectors))], ["raw"], lambda start, stop: vectors[start:stop])
    views, labels = world.images([3 * (k not in alike) for k in range(43)])
    shots = Shots(DEFAULTS.fewshot, np.zeros(43, bool), given=Examples.of(views[:, None], labels))

    heads = {name: fit(name, world.texts, shots.for_predictions(), images) for name in of_stage("recommended")}
    table, tasks = apply(world.texts, heads, images), Tasks(world.texts, 50.0, shots, images)
    found = [table.scores(name).ranking.classes for name in heads]
    for name, method in of_stage("baselines").items():
        tasks.run(name, module_of(method), {}, halves=False)
        found.append(tasks.table.scores(name).ranking.classes)
    classes, parts = world.texts.mixture.classes, list(images.batches("raw", 43))
    found += [rank(cosines(part, classes)).classes for part in parts] + [votes(part, [classes]) for part in parts]
    assert np.isin(found[0], list(TWINS)).any()
    for best in found:
        assert_in_order(best)
