import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from coldshot.methods.zero_shot import cosines, ensemble, rank


def test_an_ensemble_weighs_its_members_equally_whatever_their_norms():
    texts = np.array([[10, 0], [0, 1], [0, -3]], np.float32)
    classes = ensemble(texts, np.array([[0, 2], [1, 2]]))
    np.testing.assert_allclose(classes, [[0.5**0.5, 0.5**0.5], [0, -1]], rtol=1e-6)
    np.testing.assert_allclose(cosines(np.array([[0, 5]], np.float32), classes), [[0.5**0.5, -1]], rtol=1e-6)


def test_probabilities_are_over_all_classes_and_survive_large_logits():
    best = rank(np.log(np.array([[1, 6, 3]], np.float32)) + 500, 2)
    assert best.classes.tolist() == [[1, 2]]
    np.testing.assert_allclose(best.probabilities, [[0.6, 0.3]], rtol=1e-3)


@given(arrays(np.float32, array_shapes(min_dims=2, max_dims=2, max_side=8), elements=st.integers(-3, 3)))
def test_ranking_equals_a_stable_sort(logits):
    assert rank(logits, 5).classes.tolist() == np.argsort(-logits, axis=1, kind="stable")[:, :5].tolist()
