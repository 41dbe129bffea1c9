import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from coldshot.methods.arrays import unit
from coldshot.methods.hierarchy.template_votes import Bound, Voter


def world(seed, templates, classes, images, width, noise):
    random = np.random.default_rng(seed)
    centres, styles = random.normal(size=(classes, width)), random.normal(size=(templates, 1, width))
    texts = (centres + 0.5 * styles + noise * random.normal(size=(templates, classes, width))).reshape(-1, width)
    pictures = centres[random.integers(classes, size=images)] + random.normal(size=(images, width))
    return np.float32(texts), np.arange(len(texts)).reshape(templates, classes), np.float32(pictures)


def assert_best(found, texts, members, images):
    for image, row in zip(images, found, strict=True):
        for rows, choice in zip(members, row, strict=True):
            scores = unit(texts[rows]) @ unit(image)
            assert scores[choice] >= scores.max() - 1e-6


@given(st.integers(0, 99), st.integers(1, 6), st.integers(1, 30), st.integers(0, 12), st.sampled_from([0, 0.1, 1, 9]))
def test_any_directions_give_the_plain_loops_votes(seed, templates, classes, rank, noise):
    texts, members, images = world(seed, templates, classes, 20, 12, noise)
    directions = np.float32(np.linalg.qr(np.random.default_rng(seed).normal(size=(12, 12)))[0][:, :rank])
    assert_best(Bound(texts, members, directions).votes(images), texts, members, images)


def test_most_classes_are_ruled_out_and_of_two_equal_ones_the_first_wins():
    texts, members, images = world(0, 8, 100, 400, 48, 0.1)
    members[:, 50:60] = members[:, :10]
    voter = Voter(texts, members, images, len(images))
    assert voter.bound.candidates(unit(images)).mean() < 0.1
    assert_best(voter(images), texts, members, images)
    assert not np.isin(voter(images), range(50, 60)).any()


def test_no_bound_is_used_where_it_would_rule_out_nothing():
    texts, members, images = world(0, 8, 100, 400, 48, 9)
    voter = Voter(texts, members, images, len(images))
    assert voter.bound is None
    assert_best(voter(images), texts, members, images)
