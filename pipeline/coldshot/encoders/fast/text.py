"""The text towers of CLIP and SigLIP."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from coldshot.encoders.backends.tokens import Ids, Tokens
from coldshot.encoders.device import Queues, choose_pace
from coldshot.encoders.fast.attention import within_sequences
from coldshot.encoders.fast.blueprint import Shape
from coldshot.encoders.fast.layers import normalise
from coldshot.encoders.fast.prefixes import PrefixTree
from coldshot.encoders.fast.stack import Stack
from coldshot.encoders.fast.weights import Weights
from coldshot.store.block import Logits

# Early CLIP configs name this token by mistake. transformers then pools at each text's highest id, the true end.
WRONG_END_TOKEN = 2
USUAL_TOKENS = 32  # in a long prompt, which a causal tower does not pad


class FastTexts:
    def __init__(self, weights: Weights, shape: Shape, stack: Stack, tokens: Tokens, logits: Logits) -> None:
        self.tokens, self.logits = tokens, logits
        self._shape, self._stack, self._device, self._causal = shape, stack, weights.device, shape.family == "clip"
        tower = weights.under("text_model")
        self._words = tower.get("embeddings.token_embedding.weight")
        self._places = tower.get("embeddings.position_embedding.weight")
        self._norm = tower.affine("final_layer_norm")
        self._head = (weights.get("text_projection.weight"), None) if self._causal else tower.affine("head")
        on_a_core, length = (96, USUAL_TOKENS) if self._causal else (6, len(self._places))
        self.pace, self._queues = choose_pace(self._device, on_a_core, length * shape.width), Queues(self._device)

    def order(self, text: str) -> str:
        return text  # neighbours in the alphabet share prefixes

    def encode(self, inputs: Sequence[Ids]) -> NDArray[np.float32]:
        with self._queues.one():
            pooled = self._at_end_tokens(inputs) if self._causal else self._at_last_positions(inputs)
            return functional.linear(normalise(pooled, self._norm, self._shape), *self._head).cpu().numpy()

    def _at_end_tokens(self, inputs: Sequence[Ids]) -> Tensor:
        tree = PrefixTree([self._to_end_token(ids) for ids in inputs], self._device)
        return self._stack(self._embed(tree.tokens) + self._places[tree.positions], tree.attend, tree.ends)

    def _at_last_positions(self, inputs: Sequence[Ids]) -> Tensor:
        """SigLIP attends to its padding too, so all of it runs."""
        length = self.tokens.limit
        rows = (self._embed(self.tokens.padded(inputs)["input_ids"].to(self._device)) + self._places).flatten(0, 1)
        last = torch.arange(length - 1, len(rows), length, device=self._device)
        return self._stack(rows, partial(within_sequences, length=length), last)

    def _embed(self, ids: Tensor) -> Tensor:
        return functional.embedding(ids, self._words)

    def _to_end_token(self, ids: Ids) -> Ids:
        end = self._shape.end_token
        return ids[: ids.index(max(ids) if end in (None, WRONG_END_TOKEN) else end) + 1]
