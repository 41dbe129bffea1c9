"""Rounding a linear layer's weights to int8, guided by a sample of its inputs.

The sample only steers the rounding. It sets no range, so an input unlike it is not clipped.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from coldshot.encoders.fast import kernels

BLOCK = 64
# A sample is small, so these add that share of its mean power to each channel, and to each direction.
CHANNEL_FLOOR, DIRECTION_FLOOR = 0.5, 0.3


class Rounded(NamedTuple):
    """`inputs @ weight.T` is nearly `mixed(inputs * gain) @ (levels * scales[:, None]).T`."""

    gain: Tensor
    levels: Tensor
    scales: Tensor


def round_weights(weight: Tensor, inputs: Tensor, in_pairs: bool) -> Rounded:
    """With `in_pairs`, two neighbouring levels add up to about a byte, so that their products fit in 16 bits."""
    inputs = torch.nn.functional.normalize(inputs)  # each row gets its own scale, so only its direction counts
    gain = _balance(weight, inputs)
    mixed = _mixed(weight, 1 / gain)
    bounded = torch.cat([mixed, mixed[:, ::2] + mixed[:, 1::2]], 1) if in_pairs else mixed
    scales = bounded.abs().amax(1).clamp(min=1e-30) / 127
    return Rounded(gain, _round_in_turn(mixed / scales[:, None], _mixed(inputs, gain)), scales)


def _balance(weight: Tensor, inputs: Tensor) -> Tensor:
    """Gains that make each channel as large in the inputs as in the weights (SmoothQuant, Xiao et al. 2023)."""
    sizes, power = weight.square().sum(0), inputs.square().mean(0)
    ratio = sizes.clamp(min=max(sizes.median().item() / 100, 1e-20)) / (power + CHANNEL_FLOOR * power.mean())
    # Without random signs, the mixing would gather the channels' common mean into a few entries.
    return ratio**0.25 * torch.from_numpy(np.random.default_rng(0).choice([-1, 1], len(sizes)))


def _mixed(rows: Tensor, gain: Tensor) -> Tensor:
    mixed = (rows * gain).contiguous()
    kernels.mix(mixed.numpy())
    return mixed


def _round_in_turn(weight: Tensor, inputs: Tensor) -> Tensor:
    """Each column makes up for earlier columns' errors, as far as the inputs allow (GPTQ, Frantar et al. 2023)."""
    backwards = inputs.flip(1)
    moments = backwards.T @ backwards
    moments.diagonal().add_(DIRECTION_FLOOR * moments.diagonal().mean())
    factor = torch.linalg.cholesky(moments).flip(0, 1)
    shares = (factor / factor.diagonal()).T.contiguous()  # what each column takes of each earlier one's error
    columns = weight.T.contiguous()
    levels, errors = torch.empty_like(columns, dtype=torch.int8), torch.empty_like(columns)
    for start in range(0, len(columns), BLOCK):
        block = slice(start, start + BLOCK)
        wanted = torch.addmm(columns[block], shares[block, :start], errors[:start])
        parts = (columns[block], wanted, shares[block, block].contiguous(), levels[block], errors[block])
        kernels.round_block(*(part.numpy() for part in parts))
    return levels.T.contiguous()
