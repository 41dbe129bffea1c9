"""The rows of inner layers, and what they cost."""

import numpy as np
import pytest
import torch

from coldshot.config.views import with_detail
from coldshot.encoders.checkpoint import Checkpoint
from coldshot.encoders.pooled import PooledModel
from coldshot.sources.pictures import Pictures
from coldshot.store.images import Images
from coldshot.store.pool.pool import Pool
from samples import picture
from tiny_models import FAMILIES, Plain

PICTURES = [picture(seed, (90, 33)) for seed in range(3)]


def embed(model, views, pictures=PICTURES):
    given = Pictures(pictures)
    done = model.images(dict(zip(given.hashes, given.names, strict=True)), views, given.read)
    return done, Images(given.hashes, views, done.block.span)


@pytest.mark.parametrize("family", FAMILIES)
def test_detail_is_the_mean_of_the_real_tokens_after_an_inner_layer(tiny_model, family):
    plain, model = Plain(tiny_model(family)), PooledModel(Checkpoint.resolve(str(tiny_model(family))), "exact", Pool())
    _, images = embed(model, with_detail(["raw", "flipped"]))
    inputs, outputs = plain.pixels(PICTURES[1]), []
    first = next(module for module in plain.model.vision_model.modules() if isinstance(module, torch.nn.ModuleList))[0]
    first.register_forward_hook(lambda _, __, output: outputs.append(output))
    vector = plain.image(inputs)
    tokens = outputs[0][0][: int(inputs["pixel_attention_mask"].sum()) if "pixel_attention_mask" in inputs else None]
    expected = torch.nn.functional.layer_norm(tokens, tokens.shape[1:]).mean(0)[: len(vector)]
    assert images.views == images.detail.views == ["raw", "flipped"]
    np.testing.assert_allclose(images.take("raw", np.array([1]))[0], vector, atol=1e-4)
    np.testing.assert_allclose(images.detail.take("raw", np.array([1]))[0], expected, atol=1e-4)


def test_it_takes_no_further_pass_and_leaves_the_plain_vectors_shared(tiny_model):
    model = PooledModel(Checkpoint.resolve(str(tiny_model("siglip"))), "fast", Pool())
    before, old = embed(model, ["raw"], PICTURES[:1])
    assert old.detail is None
    assert model.lacks_only_detail(old.hashes)
    assert not model.lacks_only_detail(Pictures(PICTURES[1:]).hashes)
    done, images = embed(model, with_detail(["raw"]))
    assert (done.work, len(done.block.keys)) == ("encoded 3, reused 0", 6)
    np.testing.assert_array_equal(done.block.vectors[:1], before.block.vectors)
    assert not model.lacks_only_detail(images.hashes)
    assert embed(model, ["raw"])[0].work == "encoded 0, reused 3"
