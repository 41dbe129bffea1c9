"""The image towers of CLIP and SigLIP."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from coldshot.encoders.detail import beside, detail_depths, mean_token
from coldshot.encoders.device import Queues, choose_pace, upload
from coldshot.encoders.fast.attention import within_sequences
from coldshot.encoders.fast.blueprint import Preprocessing, Shape
from coldshot.encoders.fast.layers import Mlp, normalise
from coldshot.encoders.fast.pixels import Pixels, view_pixels
from coldshot.encoders.fast.stack import Stack
from coldshot.encoders.fast.weights import Weights
from coldshot.encoders.perturb import MIRROR_AXES
from coldshot.store.block import Logits

ROWS_ON_A_CORE = 400  # more would leave its cache, and fewer would reread the weights too often
SPARE_PIXELS = 4  # a JPEG is decoded at no less than this many times the model's size


class FastImages:
    def __init__(self, weights: Weights, shape: Shape, stack: Stack, recipe: Preprocessing, logits: Logits) -> None:
        self.logits, self._shape, self._stack, self._device = logits, shape, stack, weights.device
        self.least_side: int | None = SPARE_PIXELS * (recipe.short_side or max(recipe.width, recipe.height))
        tower = weights.under("vision_model")
        self._gain, self._shift = (torch.tensor(part, device=self._device) for part in (recipe.gain, recipe.shift))
        filters = tower.get("embeddings.patch_embedding.weight")
        self._patch, self._filters = filters.shape[-1], filters.permute(0, 2, 3, 1).flatten(1)
        self._places = tower.get("embeddings.position_embedding.weight")
        self._attend = partial(within_sequences, length=len(self._places))
        self._norm = tower.affine("post_layernorm")
        if shape.family == "clip":
            self._class_token, self._first_norm = tower.get("embeddings.class_embedding"), tower.affine("pre_layrnorm")
            self._projection = weights.get("visual_projection.weight")
        else:
            self._places = self._places + tower.get("embeddings.patch_embedding.bias")
            self._pool = _AttentionPool(tower.under("head"), shape)
        self.pace = choose_pace(self._device, max(1, ROWS_ON_A_CORE // len(self._places)), self._places.numel())
        self._queues = Queues(self._device)
        self.prepare = partial(view_pixels, recipe)

    def encode(self, inputs: Sequence[Pixels]) -> NDArray[np.float32]:
        with self._queues.one():
            patches = self._patches(torch.addcmul(self._shift, self._upload(inputs), self._gain))
            means: list[Tensor] = []

            def show(depth: int, rows: Tensor) -> None:
                if depth in detail_depths(self._shape.layers):
                    means.append(mean_token(rows.unflatten(0, (len(patches), -1))))

            run = self._clip if self._shape.family == "clip" else self._siglip
            return beside(run(patches, partial(self._stack, attend=self._attend, show=show)), means).cpu().numpy()

    def _upload(self, inputs: Sequence[Pixels]) -> Tensor:
        """Bytes (n, height, width, 3) on the device. Mirrored views are made there, so each picture travels once."""
        distinct = {id(one.values): one.values for one in inputs}
        places = {key: place for place, key in enumerate(distinct)}
        batch = upload(list(distinct.values()), self._device)[[places[id(one.values)] for one in inputs]]
        for view, axis in MIRROR_AXES.items():
            if rows := [row for row, one in enumerate(inputs) if one.mirror == view]:
                batch[rows] = batch[rows].flip(axis - 1)
        return batch

    def _patches(self, pixels: Tensor) -> Tensor:
        """In fp32: the filters cancel most of a dull picture, and would leave mostly rounding error."""
        squares = pixels.unfold(1, self._patch, self._patch).unfold(2, self._patch, self._patch)
        return functional.linear(squares.permute(0, 1, 2, 4, 5, 3).flatten(3).flatten(1, 2), self._filters)

    def _clip(self, patches: Tensor, stack: Callable[..., Tensor]) -> Tensor:
        tokens = torch.cat([self._class_token.expand(len(patches), 1, -1), patches], 1) + self._places
        rows = normalise(tokens, self._first_norm, self._shape).flatten(0, 1)
        pooled = stack(rows, wanted=torch.arange(0, len(rows), len(self._places), device=self._device))
        return functional.linear(normalise(pooled, self._norm, self._shape), self._projection)

    def _siglip(self, patches: Tensor, stack: Callable[..., Tensor]) -> Tensor:
        rows = stack((patches + self._places).flatten(0, 1))
        return self._pool(normalise(rows, self._norm, self._shape).view_as(patches))


class _AttentionPool:
    """SigLIP's head. Its one query is fixed, so keys need no projection, and values need theirs only once pooled."""

    def __init__(self, weights: Weights, shape: Shape) -> None:
        queries, keys, self._values = weights.get("attention.in_proj_weight").view(3, shape.heads, -1, shape.width)
        query_bias, _, self._value_bias = weights.get("attention.in_proj_bias").view(3, shape.heads, -1)
        query = queries @ weights.get("probe").flatten() + query_bias
        self._scorers = torch.einsum("hs,hsw->hw", query, keys) / query.shape[1] ** 0.5
        self._out, self._mlp = weights.affine("attention.out_proj"), Mlp(weights, "layernorm", shape, torch.float32)

    def __call__(self, tokens: Tensor) -> Tensor:
        pooled = functional.linear(tokens, self._scorers).mT.softmax(-1) @ tokens
        values = torch.einsum("nhw,hsw->nhs", pooled, self._values) + self._value_bias
        return self._mlp(functional.linear(values.flatten(1), *self._out))
