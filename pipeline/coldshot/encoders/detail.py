"""What an image tower's inner layers know and its last has dropped, as one row that is as wide as the vector."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional


def detail_depths(layers: int) -> tuple[int, int]:
    """How many layers lie under each of the two that count. Lower ones tell textures, and higher ones objects."""
    return layers // 2, 3 * layers // 4


def mean_token(tokens: Tensor, real: Tensor | None = None) -> Tensor:
    """Of tokens (n, length, width), each normalised. `real` (n, length) is 0 for padding."""
    normalised = functional.layer_norm(tokens, tokens.shape[-1:])
    if real is None:
        return normalised.mean(1, dtype=torch.float32)
    return (normalised.float() * real[..., None]).sum(1) / real.sum(1, keepdim=True)


def beside(vectors: Tensor, means: Sequence[Tensor]) -> Tensor:
    """(n, 2, d): each vector, and its detail. A tower that shows no inner layer gives ones, which teach nothing.

    The means are added up, which serves as well as joining them, and cut or padded to the vector's width.
    """
    fitted = [functional.pad(mean, (0, vectors.shape[1] - mean.shape[1])) for mean in means]
    return torch.stack([vectors, torch.stack(fitted).mean(0) if fitted else torch.ones_like(vectors)], 1)
