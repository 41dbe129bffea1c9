"""coldshot's own towers, against transformers."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from safetensors.torch import load_file

from coldshot.config.views import View, training_views
from coldshot.encoders.checkpoint import Checkpoint
from coldshot.encoders.device import has_int8
from coldshot.encoders.fast import kernels, selfcheck
from coldshot.encoders.fast.blueprint import ACTIVATIONS
from coldshot.encoders.fast.plans import Plan, quicker_plans
from coldshot.encoders.fast.prefixes import PrefixTree
from coldshot.encoders.fast.rounding import round_weights
from samples import picture

CPU = torch.device("cpu")
TEXTS = ["cat", "a photo of a cat.", "a photo of a dog.", "a photo of a dog. it barks", "", "Cat", "x y " * 60]
VIEWS = [*View, *training_views(2)[1:]]
towers = pytest.mark.parametrize(("family", "kind"), [(f, k) for f in ("clip", "siglip") for k in ("images", "texts")])


def vectors(tower, kind, part=slice(None)):
    if kind == "images":
        sizes = ((301, 224), (33, 90), (5, 5))
        inputs = [one for seed, size in enumerate(sizes) for one in tower.prepare(picture(seed, size), VIEWS, "seed")]
    else:
        inputs = tower.tokens.split(TEXTS)[0]
    return tower.encode(inputs[part])


def own_and_expected(folder, kind, **changes):
    checkpoint = Checkpoint.resolve(str(folder))
    reference = Plan().build(kind, checkpoint, CPU)
    plan = replace(next(quicker_plans(reference, CPU)), **{"dtype": "float32", "int8_layers": 0} | changes)
    assert plan.shape
    if plan.int8_layers:
        plan = replace(plan, rounded=selfcheck._round(plan, kind, checkpoint, None))
    with torch.no_grad():
        return plan.build(kind, checkpoint, CPU), vectors(reference, kind)


def edited(source, target, file, edit):
    shutil.copytree(source, target)
    content = json.loads((target / file).read_text())
    edit(content)
    (target / file).write_text(json.dumps(content))
    return target


@towers
def test_in_fp32_every_view_and_text_matches(tiny_model, family, kind):
    tower, expected = own_and_expected(tiny_model(family, width=32), kind)
    np.testing.assert_allclose(vectors(tower, kind), expected, atol=1e-4, rtol=0)


@towers
@pytest.mark.parametrize(("dtype", "int8_layers"), [("float16", 0), ("bfloat16", 0), ("float32", 4), ("bfloat16", 3)])
def test_short_numbers_stay_near_and_ignore_the_batch(tiny_model, family, kind, dtype, int8_layers):
    if int8_layers and not has_int8(CPU):
        pytest.skip("int8 needs a CPU with AVX2")
    tower, expected = own_and_expected(tiny_model(family, width=256), kind, dtype=dtype, int8_layers=int8_layers)
    together = vectors(tower, kind)
    assert selfcheck.holds(together, expected)
    assert selfcheck.holds(vectors(tower, kind, slice(2, 3)), together[2:3])


def test_an_old_clip_config_with_the_wrong_end_token_and_pickled_weights(tiny_model, tmp_path):
    def edit(config):
        config["text_config"] |= {"eos_token_id": 2, "hidden_act": "gelu"}

    folder = edited(tiny_model("clip", width=32), tmp_path / "old", "config.json", edit)
    torch.save(load_file(folder / "model.safetensors"), folder / "pytorch_model.bin")
    (folder / "model.safetensors").unlink()
    tower, expected = own_and_expected(folder, "texts")
    np.testing.assert_allclose(vectors(tower, "texts"), expected, atol=1e-4, rtol=0)


@pytest.mark.parametrize(
    "change", [{"size": {"shortest_edge": 41}}, {"size": {"height": 32, "width": 32}, "resample": 0}]
)
def test_the_checkpoints_own_preprocessing_is_obeyed(tiny_model, tmp_path, change):
    folder = edited(tiny_model("clip"), tmp_path / "m", "preprocessor_config.json", lambda old: old.update(change))
    tower, expected = own_and_expected(folder, "images")
    np.testing.assert_allclose(vectors(tower, "images"), expected, atol=1e-4, rtol=0)


@pytest.mark.parametrize("change", [{"size": {"shortest_edge": 20}}, {"do_normalize": False}])
def test_other_preprocessing_is_left_to_transformers(tiny_model, tmp_path, change):
    folder = edited(tiny_model("clip"), tmp_path / "m", "preprocessor_config.json", lambda old: old.update(change))
    reference = Plan().build("images", Checkpoint.resolve(str(folder)), CPU)
    assert not any(plan.shape for plan in quicker_plans(reference, CPU))


@given(st.lists(st.lists(st.integers(0, 2), min_size=1, max_size=40), min_size=1, max_size=12))
def test_a_prefix_runs_once_and_each_row_sees_just_its_own_text(texts):
    tree = PrefixTree(texts, CPU)
    prefixes = {tuple(text[: end + 1]) for text in texts for end in range(len(text))}
    assert len(prefixes) <= len(tree.tokens) < len(prefixes) + 16
    table = torch.randn(3, 1, 3, 40, 4, generator=torch.Generator().manual_seed(0))
    attended = tree.attend(table[:, :, tree.tokens, tree.positions])
    for text, end in zip(texts, tree.ends, strict=True):
        queries, keys, values = table[:, 0, text, range(len(text))]
        torch.testing.assert_close(attended[end], (keys @ queries[-1] / 2).softmax(0) @ values)


@given(st.integers(1, 300))
def test_mixing_keeps_products(quarter):
    rows = np.random.default_rng(quarter).normal(size=(3, 4 * quarter)).astype(np.float32)
    kernels.mix(mixed := rows.copy())
    np.testing.assert_allclose(mixed @ mixed.T, rows @ rows.T, atol=1e-3 * quarter)


@pytest.mark.parametrize("activation", ACTIVATIONS)
@pytest.mark.parametrize("size", [0, 0.1, 3, 1000])
def test_packed_activations_unpack_to_transformers_own(activation, size):
    from transformers.activations import ACT2FN

    inner = np.linspace(-size, size, 512, dtype=np.float32)[None]
    packed, scales, ones = np.empty(inner.shape, np.uint8), np.ones(1, np.float32), np.ones(512, np.float32)
    kernels.pack_activated(inner, 0 * ones, *ACTIVATIONS[activation], ones, packed, scales)
    kernels.mix(expected := ACT2FN[activation](torch.from_numpy(inner)).numpy())
    np.testing.assert_allclose((packed - 128.0) * scales, expected, atol=0.6 * scales[0] + 1e-3)


def test_guided_rounding_beats_plain_rounding_on_new_inputs():
    torch.manual_seed(0)
    weight, (guides, fresh) = torch.randn(64, 256), torch.randn(2, 2000, 16) @ torch.randn(16, 256)
    gain, levels, scales = round_weights(weight, guides, in_pairs=False)
    mixed, inputs = weight / gain, fresh * gain
    for part in (mixed, inputs):
        kernels.mix(part.numpy())
    plain = (mixed / scales[:, None]).round()
    guided_error, plain_error = (((inputs @ q.float().T) * scales - fresh @ weight.T).norm() for q in (levels, plain))
    assert guided_error < 0.6 * plain_error


def test_without_vnni_neighbouring_levels_cannot_overflow_16_bits():
    weight, guides = torch.randn(2, 256, 256, generator=torch.Generator().manual_seed(0))
    most = [
        round_weights(weight, guides, in_pairs).levels.int().view(256, -1, 2).sum(2).abs().max()
        for in_pairs in (True, False)
    ]
    assert most[0] <= 132 < 180 < most[1]  # making up for earlier errors may add a few levels
