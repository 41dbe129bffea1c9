"""The threads that run a tower."""

from collections.abc import Callable, Iterator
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
    # Each tower's thread also sets the default for later threads. The caller may have begun while that was changed.
    before = _in_a_new_thread(torch.get_num_threads)
    try:
        with true_fp32(), attention_without_plans():
            yield
    finally:
        _in_a_new_thread(lambda: torch.set_num_threads(before))


def _in_a_new_thread[T](work: Callable[[], T]) -> T:
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(work).result()
