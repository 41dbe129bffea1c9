"""A transformer layer in floating point. It works on rows (n, width), one for each token of a batch."""

from collections.abc import Callable
from typing import Protocol

import torch
from torch import Tensor
from torch.nn import functional

from coldshot.encoders.fast.attention import by_head
from coldshot.encoders.fast.blueprint import ACTIVATIONS, Shape
from coldshot.encoders.fast.weights import Affine, Weights

QKV = ("self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj")
OUT, UP, DOWN = ("self_attn.out_proj",), ("mlp.fc1",), ("mlp.fc2",)

# Is shown a linear layer's name, its weight and its inputs.
Watch = Callable[[str, Tensor, Tensor], None]


class Layer(Protocol):
    def before(self, rows: Tensor) -> Tensor:
        """Queries, keys and values (3, heads, n, size)."""

    def after(self, rows: Tensor, attended: Tensor) -> Tensor:
        """The layer's output. `rows` may be overwritten."""


def rows_dtype(dtype: torch.dtype) -> torch.dtype:
    """What the rows are summed in. bf16 has too few digits for that, and fp16 has enough."""
    return torch.float32 if dtype == torch.bfloat16 else dtype


def normalise(rows: Tensor, norm: Affine, shape: Shape) -> Tensor:
    return functional.layer_norm(rows, [shape.width], *norm, shape.epsilon)


class _Linear:
    def __init__(self, weights: Weights, names: tuple[str, ...], dtype: torch.dtype, watch: Watch | None) -> None:
        self._name, self._affine, self._watch = weights.prefix + names[0], weights.affine(*names, dtype=dtype), watch

    def __call__(self, rows: Tensor) -> Tensor:
        if self._watch:
            self._watch(self._name, self._affine.weight, rows)
        return functional.linear(rows.to(self._affine.weight.dtype), *self._affine)


class Mlp:
    """With the LayerNorm before it, and the sum after."""

    def __init__(self, weights: Weights, norm: str, shape: Shape, dtype: torch.dtype, watch: Watch | None = None):
        self._shape, self._norm = shape, weights.affine(norm, dtype=rows_dtype(dtype))
        self._up, self._down = (_Linear(weights, names, dtype, watch) for names in (UP, DOWN))

    def __call__(self, rows: Tensor) -> Tensor:
        inner = self._up(normalise(rows, self._norm, self._shape))
        if self._shape.activation == "quick_gelu":
            inner.mul_((inner * ACTIVATIONS["quick_gelu"][0]).sigmoid_())
        else:
            inner = functional.gelu(inner, approximate="none" if self._shape.activation == "gelu" else "tanh")
        return rows.add_(self._down(inner))


class FloatLayer:
    def __init__(self, weights: Weights, shape: Shape, dtype: torch.dtype, watch: Watch | None = None) -> None:
        self._shape, self._norm = shape, weights.affine("layer_norm1", dtype=rows_dtype(dtype))
        self._qkv, self._out = (_Linear(weights, names, dtype, watch) for names in (QKV, OUT))
        self._mlp = Mlp(weights, "layer_norm2", shape, dtype, watch)

    def before(self, rows: Tensor) -> Tensor:
        return by_head(self._qkv(normalise(rows, self._norm, self._shape)), self._shape.heads)

    def after(self, rows: Tensor, attended: Tensor) -> Tensor:
        return self._mlp(rows.add_(self._out(attended)))
