"""Attention, from queries, keys and values (3, heads, n, size) to each row's result (n, width)."""

import torch
from torch import Tensor
from torch.nn import functional


def by_head(qkv: Tensor, heads: int) -> Tensor:
    """A view of rows (n, 3 * width) in the shape that attention takes."""
    return qkv.view(len(qkv), 3, heads, -1).permute(1, 2, 0, 3)


def within_sequences(qkv: Tensor, length: int) -> Tensor:
    """Each run of `length` rows attends to all of itself."""
    return attend(*qkv.unflatten(2, (-1, length)))


def attend(queries: Tensor, keys: Tensor, values: Tensor, mask: Tensor | None = None) -> Tensor:
    """Each is (heads, groups, rows, size). `mask` (groups, queries, keys) is true where a key may be seen."""
    if queries.is_cpu and queries.dtype == torch.bfloat16:  # where two plain products beat the fused operator
        scale, unused = queries.shape[-1] ** -0.5, queries.new_empty(())
        scores = torch.baddbmm(unused, queries.flatten(0, 1), keys.flatten(0, 1).mT, beta=0, alpha=scale)
        scores = scores.unflatten(0, tuple(queries.shape[:2]))
        if mask is not None:
            scores.masked_fill_(~mask, -torch.inf)
        attended: Tensor = (scores.softmax(-1) @ values).permute(1, 2, 0, 3)
    else:
        queries, keys, values = (part.transpose(0, 1) for part in (queries, keys, values))
        attended = functional.scaled_dot_product_attention(
            queries, keys, values, mask if mask is None else mask[:, None]
        )
        attended = attended.transpose(1, 2)
    return attended.contiguous().flatten(2).flatten(0, 1)
