"""A batch of texts as a tree of tokens, for a causal tower: there is no padding, and a shared prefix runs once."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from coldshot.encoders.backends.tokens import Ids
from coldshot.encoders.fast.attention import attend

GROUP = 16


class PrefixTree:
    """Its rows have `tokens` and `positions`, and `ends` holds each text's last row.

    Rows are in depth-first order, so a row's descendants follow it in one run. A group of neighbouring rows then
    needs no keys but its own and those of its first row's ancestors, and attention stays linear in the batch.
    """

    def __init__(self, texts: Sequence[Ids], device: torch.device) -> None:
        tokens: list[int] = []
        positions: list[int] = []
        above: list[list[int]] = []  # the ancestors of each group's first row
        path: list[int] = []
        ends = [0] * len(texts)
        for number in sorted(range(len(texts)), key=texts.__getitem__):
            text = texts[number]
            shared = 0
            while shared < min(len(path), len(text)) and tokens[path[shared]] == text[shared]:
                shared += 1
            del path[shared:]
            for token in text[shared:]:
                if len(tokens) % GROUP == 0:
                    above.append(path.copy())
                positions.append(len(path))
                path.append(len(tokens))
                tokens.append(token)
            ends[number] = path[-1]
        filler = [0] * (-len(tokens) % GROUP)  # lone roots, to fill the last group
        keys, mask = _keys_and_mask(np.array(positions + filler), above)
        self.tokens, self.positions, self.ends, self._keys, self._mask = (
            torch.as_tensor(part, device=device) for part in (tokens + filler, positions + filler, ends, keys, mask)
        )

    def attend(self, qkv: Tensor) -> Tensor:
        keys, values = qkv[1:].index_select(2, self._keys.flatten()).unflatten(2, tuple(self._keys.shape))
        return attend(qkv[0].unflatten(1, (-1, GROUP)), keys, values, self._mask)


def _keys_and_mask(positions: np.ndarray, above: list[list[int]]) -> tuple[np.ndarray, np.ndarray]:
    """The rows (groups, keys) that each group looks at, and which of them each of its rows may see."""
    depth, own = max(map(len, above)), np.arange(len(positions)).reshape(-1, GROUP)
    keys = np.hstack([np.array([path + [-1] * (depth - len(path)) for path in above], int).reshape(len(own), -1), own])
    # A row sees an earlier one unless some row after that one, up to itself, lies no deeper.
    after = own[:, :, None] > keys[:, None, :]
    closed = np.logical_or.accumulate(after & (positions[own][:, :, None] <= positions[keys][:, None, :]), axis=1)
    mask = (own[:, :, None] >= keys[:, None, :]) & ~closed & (keys >= 0)[:, None, :]
    return np.maximum(keys, 0), mask
