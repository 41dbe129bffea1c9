"""Work on several threads, with its results in order. Pillow, torch and the kernels all release the GIL."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

import torch

from coldshot.encoders.device import true_fp32
from coldshot.encoders.protocol import Pace

T = TypeVar("T")
R = TypeVar("R")


def in_order(workers: Executor, work: Callable[[T], R], items: Iterable[T], ahead: int) -> Iterator[R]:
    """Map lazily, with up to `ahead` items under way. If `items` fails, those under way are still delivered."""
    waiting: deque[Future[R]] = deque()
    stream, failure = iter(items), None
    try:
        while True:
            try:
                waiting.append(workers.submit(work, next(stream)))
            except StopIteration:
                break
            except Exception as error:
                failure = error
                break
            if len(waiting) >= ahead:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
        if failure:
            raise failure
    finally:
        for future in waiting:
            future.cancel()


@contextmanager
def model_threads(pace: Pace) -> Iterator[Executor]:
    """Threads for a tower. Being new, they have none of the caller's autocast, and leave its thread count alone."""

    def start() -> None:
        torch.set_grad_enabled(False)
        torch.get_num_threads()  # a thread's first use resets its count to the default, so get that over with
        torch.set_num_threads(pace.threads)

    before = torch.get_num_threads()
    try:
        with true_fp32(), ThreadPoolExecutor(pace.streams, initializer=start) as threads:
            yield threads
    finally:
        torch.set_num_threads(before)  # each call also sets the default for later threads
