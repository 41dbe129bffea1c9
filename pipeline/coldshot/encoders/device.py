"""Which device and which number type a model runs in."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch

from coldshot.errors import ColdshotError


def choose_device(asked: str | None) -> torch.device:
    if asked is None:
        return torch.device("cuda" if torch.cuda.is_available() else "mps" if torch.mps.is_available() else "cpu")
    try:
        device = torch.device(asked)
        torch.zeros(1, device=device).cpu()
    except Exception as error:  # torch raises another kind for each absent backend
        cause = str(error).split("\n")[0]
        raise ColdshotError(f"The device {asked!r} cannot be used ({cause}). Try cpu, cuda, cuda:1 or mps.") from None
    return device


def choose_dtype(device: torch.device, precision: str) -> torch.dtype:
    """16 bits for `fast`, but only where the hardware multiplies them itself: emulation is slower than fp32."""
    if precision == "exact":
        return torch.float32
    if device.type == "cuda":
        major, _ = torch.cuda.get_device_capability(device)
        return torch.bfloat16 if major >= 8 else torch.float16 if major == 7 else torch.float32
    if device.type == "mps":
        return torch.float16
    if device.type == "cpu" and any(torch.cpu.get_capabilities().get(flag) for flag in ("avx512_bf16", "amx_bf16")):
        return torch.bfloat16
    return torch.float32


def describe(device: torch.device, dtype: torch.dtype) -> str:
    card = f" ({torch.cuda.get_device_name(device)})" if device.type == "cuda" else ""
    return f"{device}{card}, {str(dtype).removeprefix('torch.')}"


@contextmanager
def true_fp32() -> Iterator[None]:
    """Keep fp32 products in fp32. CUDA convolutions default to TF32, and a caller may have lowered the others."""
    backends: Any = torch.backends
    operators = (backends.cuda.matmul, backends.cudnn.conv, backends.mkldnn.matmul, backends.mkldnn.conv)
    before = [operator.fp32_precision for operator in operators]
    for operator in operators:
        operator.fp32_precision = "ieee"
    try:
        yield
    finally:
        for operator, precision in zip(operators, before, strict=True):
            operator.fp32_precision = precision
