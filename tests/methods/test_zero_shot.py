import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from coldshot.methods.arrays import cosines, ensemble
from coldshot.methods.ranking import best_classes, rate


def test_an_ensemble_weighs_its_members_equally_whatever_their_norms():
    texts = np.array([[10, 0], [0, 1], [0, -3]], np.float32)
    classes = ensemble(texts, np.array([[0, 2], [1, 2]]))
    np.testing.assert_allclose(classes, [[0.5**0.5, 0.5**0.5], [0, -1]], rtol=1e-6)
    np.testing.assert_allclose(cosines(np.array([[0, 5]], np.float32), classes), [[0.5**0.5, -1]], rtol=1e-6)
    assert ensemble(texts, np.array([[0, 2], [1, 2]]), renormalise=False).tolist() == [[0.5, 0.5], [0, -1]]


def test_scores_are_over_all_classes_and_survive_large_logits():
    logits = np.log(np.array([[1, 6, 3]] * 2, np.float32)) + 500
    ranking = rate(logits, np.array([[1, 2], [2, 1]]))
    np.testing.assert_allclose(ranking.max_softmax, [0.6, 0.3], rtol=1e-3)
    np.testing.assert_allclose(ranking.max_logit - 500, np.log([6, 3]), rtol=1e-3)
    np.testing.assert_allclose(ranking.margin, [np.log(2), -np.log(2)], rtol=1e-3)


def test_very_sure_images_keep_their_order():
    surer, sure = rate(np.array([[25, 0], [20, 0]], np.float32), np.array([[0], [0]])).max_softmax
    assert 1 > surer > sure


def test_a_lone_class_is_certain():
    ranking = rate(np.array([[3]], np.float32), np.array([[0]]))
    assert (ranking.max_softmax[0], ranking.margin[0]) == (1, 0)


@pytest.mark.parametrize("k", [5, 20])
@given(arrays(np.float32, array_shapes(min_dims=2, max_dims=2, max_side=24), elements=st.integers(-3, 3)))
def test_ranking_equals_a_stable_sort(k, logits):
    assert best_classes(logits, k).tolist() == [sorted(range(len(row)), key=lambda c: -row[c])[:k] for row in logits]
