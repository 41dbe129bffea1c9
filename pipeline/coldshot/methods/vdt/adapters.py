"""The two few-shot adapters of the VDT paper (Maniparambil et al. 2023), as functions of their weights."""

from collections.abc import Collection
from typing import Protocol

import torch
from torch import Generator, Tensor
from torch.nn import functional

from coldshot.methods.vdt.residual import residual_mlp

Weights = dict[str, Tensor]

# As in the authors' code.
REDUCTION = 4  # the hidden width is the vectors' width over this
ATTENTION_DROPOUT, OUTPUT_DROPOUT = 0.1, 0.5
VALUE_GAIN = 0.67  # of Xavier's initialisation, for the values and the output


class Adapter(Protocol):
    def start(self, random: Generator) -> Weights: ...

    def classes(self, weights: Weights, beta: float, chosen: Tensor, random: Generator | None = None) -> Tensor:
        """Unit vectors (k, d) for the chosen classes (k,). `random` turns dropout on."""


def adapt_images(weights: Weights, beta: float, images: Tensor) -> Tensor:
    if "image_down" in weights:
        images = residual_mlp(images, weights["image_down"], weights["image_up"], beta)
    return functional.normalize(images)


class ClipAdapter:
    """A residual MLP on the "image" side, the "text" side or both. `texts` (K, d) are raw class vectors."""

    def __init__(self, texts: Tensor, sides: Collection[str]) -> None:
        self._texts, self._sides = texts, sides

    def start(self, random: Generator) -> Weights:
        wide = self._texts.shape[1]
        shapes = {"down": (wide, wide // REDUCTION), "up": (wide // REDUCTION, wide)}
        return {  # as torch.nn.Linear starts
            f"{side}_{name}": (2 * torch.rand(shape, generator=random) - 1) / shape[0] ** 0.5
            for side in self._sides
            for name, shape in shapes.items()
        }

    def classes(self, weights: Weights, beta: float, chosen: Tensor, random: Generator | None = None) -> Tensor:
        texts = self._texts[chosen]
        if "text" in self._sides:
            texts = residual_mlp(texts, weights["text_down"], weights["text_up"], beta)
        return functional.normalize(texts)


class ClipASelf:
    """Self-attention within each class, over its raw sentence vectors S. With O the attention's output:

        H = LayerNorm(beta O + (1 - beta) S), and the class vector is the unit mean of H.

    `members` (K, M) holds each class's rows of `sentences` (m, d), then -1 where it has fewer than M.
    """

    def __init__(self, sentences: Tensor, members: Tensor) -> None:
        self._sentences, self._members = sentences, members

    def start(self, random: Generator) -> Weights:
        wide = self._sentences.shape[1]
        narrow = wide // REDUCTION

        def xavier(*shape: int, gain: float = 1) -> Tensor:
            return torch.nn.init.xavier_normal_(torch.empty(shape), gain, generator=random)

        return {
            "query": xavier(wide, narrow),
            "key": xavier(wide, narrow),
            "value": xavier(wide, narrow, gain=VALUE_GAIN),
            "output": xavier(narrow, wide, gain=VALUE_GAIN),
            "output_bias": torch.zeros(wide),
            "norm_scale": torch.ones(wide),
            "norm_bias": torch.zeros(wide),
        }

    def classes(self, weights: Weights, beta: float, chosen: Tensor, random: Generator | None = None) -> Tensor:
        sentences, present, attention = self._attend(weights, chosen)
        mixed = _dropout(attention, ATTENTION_DROPOUT, random) @ (sentences @ weights["value"])
        output = _dropout(mixed @ weights["output"] + weights["output_bias"], OUTPUT_DROPOUT, random)
        blend = torch.lerp(sentences, output, beta)
        normed = functional.layer_norm(blend, blend.shape[-1:], weights["norm_scale"], weights["norm_bias"])
        return functional.normalize((present[:, None].float() @ normed)[:, 0])

    def attention(self, weights: Weights, chosen: Tensor) -> Tensor:
        """The attention that each sentence of the chosen classes receives, class by class. An even share is 1."""
        _, present, attention = self._attend(weights, chosen)
        return (attention * present[:, :, None]).sum(dim=1)[present]

    def _attend(self, weights: Weights, chosen: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        members = self._members[chosen]
        members = members[:, (members >= 0).any(dim=0)]
        sentences, present = self._sentences[members], members >= 0
        scores = (sentences @ weights["query"]) @ (sentences @ weights["key"]).mT / weights["key"].shape[1] ** 0.5
        return sentences, present, scores.masked_fill(~present[:, None], -torch.inf).softmax(dim=-1)


def _dropout(values: Tensor, rate: float, random: Generator | None) -> Tensor:
    """torch's own draws from a generator that all threads share, so runs side by side would not repeat."""
    if random is None:
        return values
    return values * torch.rand(values.shape, generator=random).ge_(rate).div_(1 - rate)
