"""Which device a model runs on, and what that device is good at."""

import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

import torch

from coldshot.config import settings
from coldshot.encoders.protocol import Pace
from coldshot.errors import ColdshotError

_THREAD = threading.local()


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


def float_types(device: torch.device) -> list[str]:
    """The best first. 16 bits only where the hardware multiplies them itself: emulation is slower than fp32."""
    if device.type == "cuda":
        major, _ = torch.cuda.get_device_capability(device)
        return [*["float16"] * (major >= 7), *["bfloat16"] * (major >= 8), "float32"]
    if device.type == "mps":
        return ["float16", "float32"]
    return ["bfloat16", "float32"] if _cpu_has(device, "avx512_bf16", "amx_bf16") else ["float32"]


def has_int8(device: torch.device) -> bool:
    """Without VNNI, oneDNN sums pairs of products in 16 bits, which overflow just often enough to spoil vectors."""
    return _cpu_has(device, "avx512_vnni", "avx_vnni") and bool(torch.backends.mkldnn.is_available())


def _cpu_has(device: torch.device, *flags: str) -> bool:
    return device.type == "cpu" and any(torch.cpu.get_capabilities().get(flag) for flag in flags)


def choose_pace(device: torch.device, on_a_core: int, on_a_card: int) -> Pace:
    """A CPU runs a batch on each core, so that none waits for another. CUDA copies one batch as it runs the other."""
    if device.type == "cpu":
        return Pace(settings.batch_size() or on_a_core, streams=settings.cores(), threads=1)
    return Pace(settings.batch_size() or on_a_card, streams=2 if device.type == "cuda" else 1, threads=1)


def own_queue(device: torch.device) -> AbstractContextManager[Any]:
    """On CUDA, this thread's own stream. It is always the same one, since freed memory returns to its stream."""
    if device.type != "cuda":
        return nullcontext()
    if not hasattr(_THREAD, "stream"):
        _THREAD.stream = torch.cuda.Stream(device)
        _THREAD.stream.wait_stream(torch.cuda.default_stream(device))  # which loaded the weights
    return torch.cuda.stream(_THREAD.stream)


def describe(device: torch.device) -> str:
    return f"{device} ({torch.cuda.get_device_name(device)})" if device.type == "cuda" else str(device)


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
