"""A transformer layer whose products run in int8, on x86 CPUs, through torch's oneDNN operators."""

from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor

from coldshot.encoders.fast import kernels
from coldshot.encoders.fast.attention import by_head
from coldshot.encoders.fast.blueprint import ACTIVATIONS, Shape
from coldshot.encoders.fast.kernels import Bytes, Floats
from coldshot.encoders.fast.layers import DOWN, OUT, QKV, UP
from coldshot.encoders.fast.rounding import Rounded
from coldshot.encoders.fast.weights import Affine, Weights


class _Linear:
    """Its inputs must be multiplied by `gain` as they are packed, and its products by their rows' scales."""

    def __init__(self, weights: Weights, names: tuple[str, ...], rounded: Mapping[str, Tensor]) -> None:
        gain, levels, scales = (rounded[f"{weights.prefix}{names[0]}.{field}"] for field in Rounded._fields)
        self.gain: Floats = gain.numpy()
        self.bias: Floats = torch.cat([weights.get(f"{name}.bias") for name in names]).numpy()
        zeros = torch.zeros(len(scales), dtype=torch.int64)
        self._weights = (torch.ops.onednn.qlinear_prepack(levels, None), scales, zeros)

    def __call__(self, packed: Bytes) -> Floats:
        # The inputs are unsigned: for signed ones, oneDNN falls back to a loop that is 1,000 times slower.
        inputs, multiply = (torch.from_numpy(packed), 1.0, kernels.ZERO), torch.ops.onednn.qlinear_pointwise
        return np.asarray(multiply(*inputs, *self._weights, None, 1.0, 0, torch.float32, "none", [], "").numpy())


class Int8Layer:
    """The rows stay in fp32, and attention runs in `dtype`."""

    def __init__(self, weights: Weights, shape: Shape, dtype: torch.dtype, rounded: Mapping[str, Tensor]) -> None:
        self._dtype, self._heads, self._epsilon = dtype, shape.heads, shape.epsilon
        self._activation = ACTIVATIONS[shape.activation]
        self._qkv, self._out, self._up, self._down = (_Linear(weights, one, rounded) for one in (QKV, OUT, UP, DOWN))
        self._qkv.bias[shape.width : 2 * shape.width] = 0  # softmax ignores the keys' bias, which only costs digits
        self._first_norm = _with_gain(weights.affine("layer_norm1"), self._qkv.gain)
        self._second_norm = _with_gain(weights.affine("layer_norm2"), self._up.gain)

    def before(self, rows: Tensor) -> Tensor:
        packed, scales = np.empty(rows.shape, np.uint8), np.empty(len(rows), np.float32)
        kernels.pack_normalised(rows.numpy(), *self._first_norm, self._epsilon, packed, scales)
        products = torch.from_numpy(self._qkv(packed))
        torch.addcmul(torch.from_numpy(self._qkv.bias), products, torch.from_numpy(scales)[:, None], out=products)
        return by_head(products, self._heads).to(self._dtype, memory_format=torch.contiguous_format)

    def after(self, rows: Tensor, attended: Tensor) -> Tensor:
        values, packed, scales = rows.numpy(), np.empty(rows.shape, np.uint8), np.empty(len(rows), np.float32)
        kernels.pack(attended.float().numpy(), self._out.gain, packed, scales)
        kernels.add_products(values, self._out(packed), scales, self._out.bias)
        kernels.pack_normalised(values, *self._second_norm, self._epsilon, packed, scales)
        inner = self._up(packed)
        activated = np.empty(inner.shape, np.uint8)
        kernels.pack_activated(inner, self._up.bias, *self._activation, self._down.gain, activated, scales)
        kernels.add_products(values, self._down(activated), scales, self._down.bias)
        return rows


def _with_gain(norm: Affine, gain: Floats) -> tuple[Floats, Floats]:
    return norm.weight.numpy() * gain, norm.bias.numpy() * gain
