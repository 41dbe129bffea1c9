"""The threads that run a tower."""

from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager

import torch

from coldshot.encoders.device import attention_without_plans, true_fp32
from coldshot.encoders.protocol import Pace
from coldshot.threads import shared


@contextmanager
def model_threads(pace: Pace) -> Iterator[Executor]:
    """Threads for a tower. Being new, they have none of the caller's autocast, and leave its thread count alone."""

    def start() -> None:
        torch.set_grad_enabled(False)
        torch.get_num_threads()  # a thread's first use resets its count to the default, so get that over with
        torch.set_num_threads(pace.threads)

    with _borrowed_settings(), ThreadPoolExecutor(pace.streams, initializer=start) as threads:
        yield threads


@shared
@contextmanager
def _borrowed_settings() -> Iterator[None]:
    before = torch.get_num_threads()
    try:
        with true_fp32(), attention_without_plans():
            yield
    finally:
        torch.set_num_threads(before)  # each call also sets the default for later threads
