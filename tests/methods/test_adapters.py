"""The adapters against plain loops written from their definitions; their training; and the shots."""

import numpy as np
import pyarrow as pa
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from coldshot.classifier.adapters.fitted import Fitted
from coldshot.classifier.scores import CHOICES, RUN, SCORES
from coldshot.dataset.base_to_new import new_classes
from coldshot.dataset.manifest import MANIFEST
from coldshot.dataset.shots import draw_shots, shot_candidates
from coldshot.encoders.perturb import perturb
from coldshot.errors import ColdshotError, DamagedOutputError
from coldshot.evaluation.fewshot import fewshot_figures, fewshot_table
from coldshot.methods.vdt.adapters import ClipAdapter, ClipASelf, adapt_images
from coldshot.methods.vdt.training import Recipe, Shots, choose_beta, class_vectors, fit, train
from coldshot.text.presets.catalog import Preset
from samples import flip_a_byte, picture

WIDE = 16


def seeded(seed=0):
    return torch.Generator().manual_seed(seed)


def unit(vector):
    return vector / np.linalg.norm(vector)


def test_clip_a_self_with_unequal_numbers_of_sentences():
    sentences, members = 3 * torch.randn(6, WIDE, generator=seeded()), [[0, 1, 2], [3, -1, -1], [4, 5, -1]]
    adapter = ClipASelf(sentences, torch.tensor(members))
    weights = {name: w + 0.1 * torch.randn(w.shape, generator=seeded(1)) for name, w in adapter.start(seeded()).items()}
    w, expected, received = {name: values.numpy() for name, values in weights.items()}, [], []
    assert w["query"].shape == (WIDE, WIDE // 4)
    for rows in members:
        own, outputs, shares = [sentences[row].numpy() for row in rows if row >= 0], [], 0
        for sentence in own:
            attention = np.exp([(sentence @ w["query"]) @ (other @ w["key"]) / np.sqrt(WIDE / 4) for other in own])
            attention /= attention.sum()
            output = sum(a * (other @ w["value"]) for a, other in zip(attention, own, strict=True)) @ w["output"]
            blend = 0.3 * (output + w["output_bias"]) + 0.7 * sentence
            outputs.append((blend - blend.mean()) / blend.std() * w["norm_scale"] + w["norm_bias"])
            shares += attention
        expected.append(unit(np.mean(outputs, axis=0)))
        received += list(shares)
    np.testing.assert_allclose(adapter.classes(weights, 0.3, torch.arange(3)), expected, atol=1e-5)
    np.testing.assert_allclose(adapter.attention(weights, torch.arange(3)), received, atol=1e-5)


@pytest.mark.parametrize("sides", [["image"], ["text"], ["image", "text"]])
def test_clip_adapter_as_trained_and_as_saved(sides, tmp_path):
    texts, images = 5 * torch.randn(2, 3, WIDE, generator=seeded())
    adapter = ClipAdapter(texts, sides)
    weights = adapter.start(seeded())

    def adapt(side, vector):
        if side not in sides:
            return unit(vector)
        hidden = np.maximum(vector @ weights[f"{side}_down"].numpy(), 0)
        return unit(0.2 * np.maximum(hidden @ weights[f"{side}_up"].numpy(), 0) + 0.8 * vector)

    expected = [[adapt("image", x) @ adapt("text", t) for t in texts.numpy()] for x in images.numpy()]
    classes = adapter.classes(weights, 0.2, torch.arange(3))
    np.testing.assert_allclose(adapt_images(weights, 0.2, images) @ classes.T, expected, atol=1e-6)
    path = tmp_path / "a.safetensors"
    checksum = Fitted({n: w.numpy() for n, w in (weights | {"classes": classes}).items()}, 0.2).write(path, {})
    np.testing.assert_allclose(Fitted.read(path, checksum).cosines(images.numpy()), expected, atol=1e-6)
    flip_a_byte(path, 0.9)
    with pytest.raises(DamagedOutputError):
        Fitted.read(path, checksum)


def problem(count, shots=8, misleading=True):
    """Tight clusters of images. If `misleading`, each class's sentences lie as near to the next class's images."""
    random = seeded()
    centres = torch.randn(count, 4 * WIDE, generator=random)
    labels = torch.arange(count).repeat_interleave(shots)
    views = centres[labels, None] + 0.3 * torch.randn(len(labels), 2, 4 * WIDE, generator=random)
    texts = centres + 1.2 * misleading * centres.roll(1, 0)
    sentences = (texts[:, None] + 0.3 * torch.randn(count, 3, 4 * WIDE, generator=random)).flatten(0, 1)
    adapter = ClipASelf(sentences, torch.arange(3 * count).view(count, 3))
    return adapter, texts, Shots(views, labels, torch.arange(shots).repeat(count))


def accuracy(adapter, weights, beta, shots):
    classes = class_vectors(adapter, weights, beta, shots.labels.unique())
    return ((adapt_images(weights, beta, shots.views[:, 0]) @ classes.T).argmax(1) == shots.labels).float().mean()


@pytest.mark.parametrize(("count", "kind"), [(5, "self"), (5, "image"), (5, "text"), (70, "self")])
def test_training_learns_and_repeats_exactly(count, kind):
    adapter, texts, shots = problem(count)
    adapter = adapter if kind == "self" else ClipAdapter(texts, [kind])
    recipe, seen, unseen = Recipe(30, 80, 0.01, [0.5]), shots.where(shots.ranks < 6), shots.where(shots.ranks >= 6)
    weights, again, other = (train(adapter, seen, 0.5, recipe, seed) for seed in (1, 1, 2))
    assert accuracy(adapter, adapter.start(seeded()), 0.0, unseen) < 0.5
    assert accuracy(adapter, weights, 0.5, unseen) > 0.9
    assert all(torch.equal(weights[name], again[name]) for name in weights)
    assert not all(torch.equal(weights[name], other[name]) for name in weights)


@pytest.mark.parametrize(("misleading", "shots", "beta"), [(True, 8, 0.5), (False, 8, 0.0), (True, 1, 0.0)])
def test_a_larger_beta_is_chosen_only_if_held_out_shots_gain(misleading, shots, beta):
    _, texts, drawn = problem(5, shots, misleading)
    assert choose_beta(ClipAdapter(texts, ["image"]), drawn, Recipe(30, 80, 0.01, [0.5, 0.0]), 0) == beta


def test_classes_without_shots_take_no_part_in_training():
    _, texts, shots = problem(6)
    base, recipe = shots.where(shots.labels % 2 == 0), Recipe(30, 5, 0.01, [0.2, 0.5])
    changed = texts * torch.tensor([1, -3] * 3)[:, None]
    (one, _), (other, _) = (fit(ClipAdapter(vectors, ["text"]), base, recipe, 0) for vectors in (texts, changed))
    assert all(torch.equal(one[name], other[name]) for name in one)


def test_no_shot_is_also_scored_or_doubtful():
    files = [
        ("a", "1", "train", "cat", None, False),
        ("b", "2", "train", "cat", None, False),
        ("c", "2", "test", "cat", None, True),
        ("d", "3", "train", "cat", None, False),
        ("e", "3", "train", "dog", None, False),
        ("f", "4", "val", "dog", None, False),
        ("g", "5", "train", None, None, False),
        ("h", None, "train", "dog", "a broken link", False),
        ("i", "6", "train", "dog", None, False),
        ("j", "6", "calibration", "dog", None, False),
    ]
    columns = [*map(list, zip(*files, strict=True)), [file[2] == "calibration" for file in files]]
    assert shot_candidates(pa.table(columns, schema=MANIFEST))[0] == {"1": "cat"}


@given(st.permutations(range(30)), st.integers(1, 12))
def test_fewer_shots_are_a_subset_whatever_the_order_of_the_files(order, count):
    most = draw_shots({str(n): "ab"[n % 2] for n in range(30)}, (), 12, [0, 1]).to_pylist()
    drawn = draw_shots({str(n): "ab"[n % 2] for n in order}, (), count, [0, 1]).to_pylist()
    assert drawn == [row for row in most if row["rank"] < count]
    assert [row["sha256"] for row in most[:24]] != [row["sha256"] for row in most[24:]]


@given(st.integers(1, 50), st.integers(1, 50), st.text("0123456789abcdef", min_size=4, max_size=4))
def test_an_augmented_view_is_a_seeded_crop(width, height, sha256):
    image = picture(0, (width, height))
    crop = perturb(image, "augmented 1", sha256)
    assert crop == perturb(image, "augmented 1", sha256)
    assert crop.width <= width
    assert 0.39 * width * height <= crop.width * crop.height <= width * height


def test_the_new_classes():
    def classes(ids):
        return pa.table({"id": ids, "name": [f"name {i}" for i in ids]})

    assert new_classes(classes(list("abcde")), None).tolist() == [False] * 3 + [True] * 2
    assert new_classes(classes(list("abc")), ["a", "Name_B"]).tolist() == [True, True, False]
    cub = [str(number) for number in Preset("new_classes", "vdt/cub").read()]
    for ids in ([str(n) for n in range(1, 201)], [f"{n:03}.Bird_{n}" for n in range(1, 201)]):
        is_new = new_classes(classes(ids), cub)
        assert (is_new.sum(), np.flatnonzero(is_new)[[0, -1]].tolist()) == (50, [3, 199])
    for named, message in ((["z"], "no such class"), (["a"], "every class")):
        with pytest.raises(ColdshotError, match=message):
            new_classes(classes(["a"]), named)


def test_base_new_and_h_by_hand():
    def run(setting, shots, seed, best, base=None, new=None):
        return dict(
            zip(
                (*RUN, "beta", *CHOICES),
                ("m", setting, shots, seed, 0.2, [9, *best], base and [9, *base], new and [9, *new]),
                strict=True,
            )
        )

    runs = [
        run("all", 4, 0, [0, 1, 2, 3]),
        run("all", 4, 1, [0, 1, 0, 0]),
        run("base_to_new", 4, 0, [0, 1, 0, 0], [0, 1, 0, 0], [2, 2, 2, 2]),
        run("base_to_new", 4, 1, [0, 1, 0, 0], [0, 1, 0, 0], [3, 3, 3, 2]),
        run("all", 1, 0, [0, 0, 0, 0]),
    ]
    table = fewshot_table(
        pa.Table.from_pylist(runs, SCORES), np.arange(1, 5), np.arange(4), np.arange(4) >= 2, np.full(4, 4)
    )
    assert table["top1"].to_pylist() == [75, 25]
    figures = fewshot_figures(table)["m"]
    assert [figures[name] for name in ("top1_mean", "top1_std", "base", "new", "h", "both")] == [
        75,
        35.36,
        100,
        25,
        33.33,
        50,
    ]
