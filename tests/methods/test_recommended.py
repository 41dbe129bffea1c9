"""The recommended classifiers and the baselines, against plain loops and on made-up vectors."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logsumexp, softmax

from coldshot.evaluation.selective import Selection
from coldshot.methods.arrays import unit
from coldshot.methods.baselines import proker
from coldshot.methods.baselines.stata import stata
from coldshot.methods.examples import Examples
from coldshot.methods.recommended.head import Head
from coldshot.methods.recommended.posterior import posterior
from coldshot.methods.recommended.suggest import representatives
from coldshot.methods.recommended.zero_shot import SHORTLIST, Mixture, Texts
from coldshot.methods.table import module_of, of_stage
from worlds import World, top1

WITH_SHOTS = {name: module_of(row).fit for name, row in of_stage("baselines").items() if name != "stata"}


def judged(texts, head, *views):
    return posterior(head, [texts.see(view) for view in views], *texts.background_lead(views[0]))


@pytest.mark.parametrize("classes", [1, 5, 3 * SHORTLIST])
def test_zero_shot_equals_a_plain_loop_for_the_best_classes(classes):
    world = World(classes=classes)
    (images, _), advice = world.images(2), world.draw(classes, 48)
    logits = Mixture.of(world.vectors, world.members["templates"], [advice], 50.0).logits(images)
    each = 50 * np.einsum("nd,tkd->ntk", images, unit(world.vectors).reshape(3, classes, -1))
    plain = (logsumexp(each, axis=1) - np.log(3) + 0.5 * 50 * images @ unit(advice).T) / 1.5
    best = np.argsort(-plain, axis=1)[:, :5]
    np.testing.assert_allclose(np.take_along_axis(logits, best, 1), np.take_along_axis(plain, best, 1), atol=1e-4)
    assert (logits.argmax(axis=1) == best[:, 0]).all()


def test_an_answer_does_not_depend_on_the_other_images():
    world = World(classes=40)
    (images, _), head = world.images(3), world.head(world.examples(2))
    together = head.correct(*world.texts.see(images))
    alone = np.concatenate([head.correct(*world.texts.see(image[None])) for image in images])
    np.testing.assert_allclose(alone, together, atol=1e-3)


def mean_gain(fit, sizes=40, **options):
    """Over zero_shot, in a few worlds."""
    gains = []
    for world in (World(seed, **options) for seed in range(6)):
        images, labels = world.images(sizes)
        seen = world.texts.see(images)
        gains.append(top1(fit(world, seen).correct(*seen), labels) - top1(seen.logits, labels))
    return np.mean(gains)


def test_more_shots_gain_more():
    gains = [mean_gain(lambda w, _, n=n: w.head(w.examples(n)), noise=1.8) for n in (1, 4, 16)]
    assert 0 < gains[0] < gains[1] < gains[2]


@pytest.mark.parametrize("shots", [[4, 0] * 4, [1, 16] * 4, [0, 0, 0, 0, 0, 0, 1, 1]])
def test_classes_with_few_shots_or_none_do_not_lose_their_images(shots):
    assert mean_gain(lambda world, _: world.head(world.examples(shots))) > -0.5


def test_an_image_stays_with_the_classes_without_shots_or_those_with_where_the_text_is_sure():
    """The best of a group of four has a quarter of its probability at least, which from 0.8 on beats all the rest."""
    world = World()
    seen, head = world.texts.see(world.images(40)[0]), world.head(world.examples([4, 0] * 4))
    untaught, moved_there = softmax(seen.logits, 1)[:, 1::2].sum(1), head.correct(*seen).argmax(1) % 2 == 1
    assert head.temperature > 1
    assert min((untaught > 0.8).sum(), (untaught < 0.2).sum()) > 50
    assert moved_there[untaught > 0.8].all()
    assert not moved_there[untaught < 0.2].any()
    assert (head.correct(*seen).argmax(1) != seen.logits.argmax(1)).any()


def test_a_head_learns_from_features_that_the_text_does_not_see():
    world = World(text_error=100, noise=30)
    (shots, taught), (images, labels) = world.images(8), world.images(40)

    def features(vectors, classes):
        return np.eye(48, dtype=np.float32)[classes] + 0.3 * world.draw(len(vectors), 48)

    head = world.head(Examples.of(shots[:, None], taught, features(shots, taught)[:, None]))
    seen = world.texts.see(images, features(images, labels))
    np.testing.assert_array_equal(seen.logits, world.texts.see(images).logits)
    assert top1(seen.logits, labels) < 30 < 90 < top1(head.correct(*seen), labels)


def test_shots_overrule_names_that_mean_nothing():
    assert mean_gain(lambda world, _: world.head(world.examples(8)), text_error=100) > 60


@pytest.mark.parametrize(
    ("sizes", "least"),
    [(60, 5), ([150, 80, 40, 25, 14, 8, 5, 3], -1), ([100, 100, 0, 0, 0, 0, 0, 0], -1)],
)
def test_transductive_gains_without_assuming_equal_classes(sizes, least):
    assert mean_gain(lambda world, seen: world.head(images=seen.features), sizes) >= least


@pytest.mark.parametrize("shots", [1, [1, 0] * 4, [16, 0] * 4])
def test_semi_supervised_gains_from_the_shots_and_from_the_images(shots):
    def gain(with_shots, with_images):
        def fit(world, seen):
            examples = world.examples(shots)
            return world.head(examples if with_shots else None, images=seen.features if with_images else None)

        return mean_gain(fit, 60, width=256, text_error=3, noise=2)

    assert gain(True, True) > max(gain(True, False), gain(False, True))


def test_a_few_shots_name_the_clusters_where_the_names_mean_nothing():
    assert mean_gain(lambda world, seen: world.head(world.examples(2), images=seen.features), text_error=100) > 60


@pytest.mark.parametrize("shots", [0, 4])
def test_an_image_that_is_unlike_the_folder_gets_no_sure_answer(shots):
    world, other = (World(seed, classes=2, width=256, text_error=0.5) for seed in range(2))
    images = np.concatenate([other.images(3)[0], world.images(100)[0]])
    head = world.head(world.examples(shots) if shots else None, images=images)
    sure, unfenced = (judged(world.texts, one, images)[1].odds > 2.2 for one in (head, head._replace(fence=None)))
    assert (sure[:6].any(), unfenced[:6].any(), sure[6:].mean() > 0.95) == (False, True, True)


def test_a_handful_of_other_images_change_no_answer():
    world = World()
    images, examples = world.images(2)[0], world.examples(1)
    for shots in (None, examples):
        together, alone = (
            world.head(shots, images=others).correct(*world.texts.see(images)) for others in (images, None)
        )
        np.testing.assert_array_equal(together, alone)


def test_corrections_alone_do_not_overrule_a_good_text():
    def corrected(world, _):
        images, labels = world.images(200)
        logits = np.sort(unsorted := world.texts.see(images).logits, axis=1)
        order = np.argsort(logits[:, -1] - logits[:, -2])
        rows = order[(unsorted.argmax(axis=1) != labels)[order]][:30]
        return world.head(Examples.of(images[rows, None], labels[rows]))

    assert mean_gain(corrected, text_error=0.3, noise=2.2) > -1


def test_declared_proportions_hold_when_some_classes_lack_shots():
    world = World(noise=2)
    seen, examples = world.texts.see(world.images(40)[0]), world.examples([4, 0] * 4)
    shares = [
        (world.head(examples, sizes / sizes.sum()).correct(*seen).argmax(axis=1) % 2).mean()
        for sizes in np.float32([[50, 1] * 4, [1, 1] * 4, [1, 50] * 4])
    ]
    assert shares[0] + 0.2 < shares[1] < shares[2] - 0.2


def test_transductive_leaves_alone_images_that_share_no_class():
    world = World(classes=60, text_error=0, noise=0.1, width=256)
    seen = world.texts.see(world.images(1)[0])
    np.testing.assert_array_equal(world.head(images=seen.features).correct(*seen), seen.logits)


def test_declared_proportions_shape_the_answers():
    world, sizes = World(text_error=1.5), np.array([200, 100, 100, 50, 50, 50, 25, 25], np.float32)
    seen = world.texts.see(world.images(sizes.astype(int))[0])

    def distance(head):
        return np.abs(np.bincount(head.correct(*seen).argmax(1), minlength=8) - sizes).sum()

    proportions = sizes / sizes.sum()
    assert distance(world.head(None, proportions, seen.features)) < 0.1 * sizes.sum()
    assert distance(world.head(None, proportions)) < distance(world.head())


@given(st.lists(st.integers(0, 3), min_size=1, max_size=5).filter(any), st.integers(1, 3), st.booleans())
def test_any_few_images_give_finite_answers(sizes, views, alike):
    world = World(classes=len(sizes))
    images, labels = world.images(sizes)
    images = images[:1].repeat(len(images), 0) if alike else images
    examples = Examples.of(images[:, None].repeat(views, 1), labels)
    for head in (
        world.head(examples),
        *(world.head(shots, images=images.repeat(copies, 0)) for shots in (None, examples) for copies in (1, 50)),
    ):
        ranking, found = judged(world.texts, head, images)
        assert all(np.isfinite(array).all() for array in (*ranking, *found))
        np.testing.assert_allclose(found.probabilities.sum(axis=1), 1, atol=0.02)
    scores = [fit(world.task(examples))(images) for fit in WITH_SHOTS.values()]
    assert np.isfinite([*scores, stata(images, world.classes, 50.0)]).all()


def test_a_view_that_disagrees_lowers_the_confidence_and_keeps_the_answer():
    world = World()
    images, head = world.images(10)[0], world.head()
    (ranking, alone), (same, doubted) = (judged(world.texts, head, images, view) for view in (images, images[::-1]))
    np.testing.assert_allclose(1 / (1 + np.exp(-alone.odds)), ranking.max_softmax, atol=1e-5)
    assert (same.classes == ranking.classes).all()
    assert doubted.odds.mean() < alone.odds.mean() - 1


def test_images_of_unlisted_classes_score_higher_and_a_background_class_names_them():
    world = World(text_error=0.4, noise=1.6, width=128)
    (images, labels), rows = world.images(40), world.members["templates"]
    figures = []
    for members in ({"templates": rows[:, :4]}, {"templates": rows[:, :4], "background": rows[:, 4:]}):
        texts = Texts.of(world.vectors, members, [], 50.0)
        found = judged(texts, Head.neutral(texts.mixture.classes), images)[1]
        figures.append(Selection(found.unlisted, labels >= 4).auroc())
    assert 0.75 < figures[0] < figures[1]
    assert (found.background == np.maximum(labels - 4, -1)).mean() > 0.8


@pytest.mark.parametrize("name", WITH_SHOTS)
def test_each_baseline_learns_from_shots(name):
    world = World(text_error=1.5)
    images, labels = world.images(40)
    score = WITH_SHOTS[name](world.task(world.examples(16)))
    assert top1(score(images), labels) > top1(images @ world.classes.T, labels) + 10


def test_proker_solves_its_papers_system():
    world = World()
    examples, (images, _) = world.examples(1), world.images(2)
    shots, classes = unit(examples.means), world.classes
    solved = np.linalg.solve(np.eye(8) + np.exp(-3 * (1 - shots @ shots.T)) / 0.05, np.eye(8) - shots @ classes.T)
    plain = images @ classes.T + np.exp(-3 * (1 - images @ shots.T)) @ solved
    np.testing.assert_allclose(proker.fit(world.task(examples, 1.0))(images), plain, atol=1e-4)


def test_stata_equals_a_plain_loop():
    world = World(classes=3)
    x, t = world.images(6)[0].astype(float), world.classes.astype(float)
    z = p0 = softmax(50 * x @ t.T, 1)
    v0 = np.einsum("ik,ikd->d", p0, (x[:, None] - t) ** 2) / len(x)
    cosines = x @ x.T - 9 * np.eye(len(x))
    graph = cosines * (cosines >= np.sort(cosines, 1)[:, -3:-2])
    m, v = t, np.tile(v0, (3, 1))
    for _ in range(10):
        likelihood = -((x[:, None] - m) ** 2 / v + np.log(v)).sum(2) / 2
        for _ in range(5):
            z = softmax(np.log(p0) + likelihood / 50 + (graph + graph.T) @ z / 6, 1)
        b = 1 - 1 / (np.bincount(z.argmax(1), minlength=3)[:, None] + 1)
        m = unit(b * unit(z.T @ x) + (1 - b) * t)
        v = b * np.einsum("ik,ikd->kd", z, (x[:, None] - m) ** 2) / z.sum(0)[:, None] + (1 - b) * (v0 + (t - m) ** 2)
    np.testing.assert_allclose(softmax(stata(x.astype(np.float32), world.classes, 50.0), 1), z, atol=1e-3)


def test_suggestions_cover_the_classes_and_avoid_those_already_labelled():
    world = World(noise=0.5)
    images, labels = world.images([30, 30, 30, 30, 20, 20, 15, 15])
    assert sorted(labels[representatives(images, images[:0], 8)]) == list(range(8))
    assert sorted(labels[representatives(images, world.images([5] * 4 + [0] * 4)[0], 4)]) == [4, 5, 6, 7]
    assert sorted(representatives(images[:3], images[:0], 10)) == [0, 1, 2]
