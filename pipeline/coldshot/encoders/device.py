"""Which device a model runs on, and what that device is good at."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from queue import Empty, SimpleQueue
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from coldshot.config import settings
from coldshot.console import say
from coldshot.encoders.protocol import Pace
from coldshot.errors import ColdshotError

# Of a batch's tokens times the tower's width. More gains a large card nothing. Each such value takes about so many
# bytes in two streams at their peak, in fp32 and with room to spare.
MOST_VALUES, BYTES_PER_VALUE = 40_000_000, 200


def choose_device(asked: str | None) -> torch.device:
    """Unasked, a GPU that cannot run this build of torch is named, and the CPU is taken."""
    name = asked or ("cuda" if torch.cuda.is_available() else "mps" if torch.mps.is_available() else "cpu")
    try:
        device = torch.device(name)
        torch.ones(1, device=device).add_(1).cpu()  # a kernel: a card that is too old still allocates and copies
    except Exception as error:  # torch raises another kind for each absent backend
        fault = f"The device {name!r} cannot be used ({str(error).split('\n')[0]})."
        if asked:
            raise ColdshotError(f"{fault} Try cpu, cuda, cuda:1 or mps.") from None
        say(f"{fault} The CPU takes its place.")
        return torch.device("cpu")
    return device


def is_out_of_memory(error: BaseException) -> bool:
    """MPS, cuBLAS and the CPU's allocator raise a plain RuntimeError."""
    signs = ("out of memory", "ALLOC_FAILED", "can't allocate memory")
    return isinstance(error, MemoryError | torch.OutOfMemoryError) or any(sign in str(error) for sign in signs)


def float_types(device: torch.device) -> list[str]:
    """The best first. 16 bits only where the hardware multiplies them itself: emulation is slower than fp32."""
    if device.type == "cuda":
        major, _ = torch.cuda.get_device_capability(device)
        return [*["float16"] * (major >= 7), *["bfloat16"] * (major >= 8), "float32"]
    if device.type == "mps":
        return ["float16", "float32"]
    return ["bfloat16", "float32"] if _cpu_has(device, "avx512_bf16", "amx_bf16") else ["float32"]


def has_int8(device: torch.device) -> bool:
    return _cpu_has(device, "avx2") and bool(torch.backends.mkldnn.is_available())


def sums_pairs_in_16_bits(device: torch.device) -> bool:
    """Without VNNI, oneDNN does so with the int8 products of neighbouring columns, and clips what overflows."""
    return not _cpu_has(device, "avx512_vnni", "avx_vnni")


def _cpu_has(device: torch.device, *flags: str) -> bool:
    return device.type == "cpu" and any(torch.cpu.get_capabilities().get(flag) for flag in flags)


def choose_pace(device: torch.device, on_a_core: int, values: int) -> Pace:
    """A CPU runs a batch on each core, so that none waits for another. CUDA copies one batch as it runs the other.

    A card's batch follows its free memory, and an input's `values`: its tokens times the tower's width.
    """
    if device.type == "cpu":
        return Pace(settings.batch_size() or on_a_core, streams=settings.cores(), threads=1)
    batch = max(1, min(MOST_VALUES, _free_bytes(device) // BYTES_PER_VALUE) // values)
    return Pace(settings.batch_size() or batch, streams=2 if device.type == "cuda" else 1, threads=1, on_card=True)


def _free_bytes(device: torch.device) -> int:
    if device.type == "mps":
        return torch.mps.recommended_max_memory() - torch.mps.current_allocated_memory()
    return torch.accelerator.get_memory_info(device)[0]


class Queues:
    """A tower's CUDA streams. They last as long as it does, since freed memory stays with its stream."""

    def __init__(self, device: torch.device) -> None:
        self._device, self._idle = device, SimpleQueue[Any]()

    @contextmanager
    def one(self) -> Iterator[None]:
        """Work inside goes to a stream that no other thread is using."""
        if self._device.type != "cuda":
            yield
            return
        try:
            stream = self._idle.get_nowait()
        except Empty:
            stream = torch.cuda.Stream(self._device)
            stream.wait_stream(torch.cuda.default_stream(self._device))  # which loaded the weights
        try:
            with torch.cuda.stream(stream):
                yield
        finally:
            self._idle.put(stream)


def upload(pictures: Sequence[NDArray[np.uint8]], device: torch.device) -> torch.Tensor:
    """As one batch. From pinned memory, CUDA copies it while another stream computes."""
    pinned = device.type == "cuda"
    staged = torch.empty((len(pictures), *pictures[0].shape), dtype=torch.uint8, pin_memory=pinned)
    np.stack(pictures, out=staged.numpy())
    return staged.to(device, non_blocking=pinned)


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


@contextmanager
def attention_without_plans() -> Iterator[None]:
    """From Hopper on, torch prefers cuDNN's attention, which stops to make a plan for each new shape and thread."""
    before = torch.backends.cuda.cudnn_sdp_enabled()
    torch.backends.cuda.enable_cudnn_sdp(False)
    try:
        yield
    finally:
        torch.backends.cuda.enable_cudnn_sdp(before)
