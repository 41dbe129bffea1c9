"""The ways to run a tower, quickest first, and how each is built."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Self

import torch
from torch import Tensor

from coldshot.encoders.backends.tokens import Tokens
from coldshot.encoders.backends.transformers import ReferenceImages, ReferenceTexts
from coldshot.encoders.checkpoint import Checkpoint
from coldshot.encoders.device import float_types, has_int8
from coldshot.encoders.fast.blueprint import Preprocessing, Shape, read_preprocessing, read_shape
from coldshot.encoders.fast.layers import FloatLayer, Layer, Watch
from coldshot.encoders.fast.stack import Stack
from coldshot.encoders.fast.text import FastTexts
from coldshot.encoders.fast.vision import FastImages
from coldshot.encoders.fast.weights import Weights
from coldshot.encoders.protocol import Kind
from coldshot.store.block import Logits

Reference = ReferenceImages | ReferenceTexts

LEAST_INT8_WIDTH = 256  # in a narrower tower the products are too small for int8 to pay


@dataclass(frozen=True)
class Plan:
    """With a `shape` it is for coldshot's own towers, and without one for transformers'.

    The last `int8_layers` use the `rounded` weights: the first layers are those that rounding harms most.
    """

    dtype: str = "float32"
    shape: Shape | None = None
    preprocessing: Preprocessing | None = None
    logits: tuple[float, float] = (0, 0)
    int8_layers: int = 0
    rounded: dict[str, Tensor] = field(default_factory=dict, repr=False)

    @classmethod
    def from_json(cls, fields: dict[str, Any], rounded: dict[str, Tensor]) -> Self:
        parts = {"shape": Shape, "preprocessing": Preprocessing}
        nested = {name: part(**fields[name]) for name, part in parts.items() if fields[name]}
        return replace(cls(**fields | nested), rounded=rounded)

    def to_json(self) -> dict[str, Any]:
        return asdict(replace(self, rounded={}))

    def __str__(self) -> str:
        if not self.shape:
            return f"{self.dtype} by transformers"
        return self.dtype + (f" with {self.int8_layers} of {self.shape.layers} layers in int8" * bool(self.int8_layers))

    def build(
        self,
        kind: Kind,
        checkpoint: Checkpoint,
        device: torch.device,
        tokens: Tokens | None = None,
        watch: Watch | None = None,
    ) -> Any:
        """`tokens` spares loading the tokenizer again."""
        dtype, shape = getattr(torch, self.dtype), self.shape
        if not shape:
            return (ReferenceImages if kind == "images" else ReferenceTexts)(checkpoint, device, dtype)
        weights, logits = Weights.open(checkpoint.folder(), device), Logits(*self.logits)
        tower = weights.under("vision_model" if kind == "images" else "text_model")
        each = [tower.under(f"encoder.layers.{number}") for number in range(shape.layers)]
        layers: list[Layer] = [FloatLayer(one, shape, dtype, watch) for one in each[: shape.layers - self.int8_layers]]
        if self.int8_layers:
            from coldshot.encoders.fast.int8 import Int8Layer  # Numba is slow to import

            layers += [Int8Layer(one, shape, dtype, self.rounded) for one in each[len(layers) :]]
        if self.preprocessing:
            return FastImages(weights, shape, Stack(layers, dtype), self.preprocessing, logits)
        return FastTexts(weights, shape, Stack(layers, dtype), tokens or Tokens(checkpoint, shape.positions), logits)


def quicker_plans(reference: Reference, device: torch.device) -> Iterator[Plan]:
    """Those that should beat `reference`, which is transformers in fp32. Their weights are not rounded yet."""
    config, dtypes = reference.model.config, float_types(device)
    if isinstance(reference, ReferenceImages):
        preprocessing = read_preprocessing(reference.processor)
        shape = preprocessing and read_shape(config.model_type, getattr(config, "vision_config", None))
    else:
        preprocessing, shape = None, read_shape(config.model_type, config.text_config)
    if shape:
        own = [Plan(dtype, shape, preprocessing, reference.logits) for dtype in dtypes]
        if has_int8(device) and shape.width >= LEAST_INT8_WIDTH and shape.width % 4 == shape.inner_width % 4 == 0:
            for spared in dict.fromkeys((0, shape.layers // 4)):
                yield replace(own[0], int8_layers=shape.layers - spared)
        yield from own
    yield from (Plan(dtype) for dtype in dtypes if dtype != "float32")
