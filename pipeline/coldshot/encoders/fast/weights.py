"""A checkpoint's tensors, mapped from its files."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple, Self

import torch
from safetensors.torch import load_file
from torch import Tensor

from coldshot.encoders.checkpoint import weight_files


class Affine(NamedTuple):
    """Of a linear layer or a LayerNorm."""

    weight: Tensor
    bias: Tensor


class Weights:
    """The tensors under one prefix of their names."""

    def __init__(self, tensors: Mapping[str, Tensor], device: torch.device, prefix: str = "") -> None:
        self._tensors, self.device, self.prefix = tensors, device, prefix

    @classmethod
    def open(cls, folder: Path, device: torch.device) -> Self:
        tensors: dict[str, Tensor] = {}
        for file in weight_files(folder):
            if file.suffix == ".safetensors":
                tensors |= load_file(file)
            elif file.suffix == ".bin":
                tensors |= torch.load(file, "cpu", weights_only=True, mmap=True)
        return cls(tensors, device)

    def under(self, name: str) -> Self:
        return type(self)(self._tensors, self.device, f"{self.prefix}{name}.")

    def get(self, name: str, dtype: torch.dtype = torch.float32) -> Tensor:
        return self._tensors[self.prefix + name].to(self.device, dtype)

    def affine(self, *names: str, dtype: torch.dtype = torch.float32) -> Affine:
        """Several linear layers on one input become one."""
        parts = [[self.get(f"{name}.{field}", dtype) for name in names] for field in Affine._fields]
        return Affine(*(torch.cat(part) if len(part) > 1 else part[0] for part in parts))
