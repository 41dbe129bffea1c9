"""Work on several threads, with its results in order. Pillow, torch and the kernels all release the GIL."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future
from contextlib import AbstractContextManager, ExitStack, contextmanager

BYTES_IN_FLIGHT = 256 * 2**20


def in_order[T, R](
    workers: Executor,
    work: Callable[[T], R],
    items: Iterable[T],
    ahead: int,
    size: Callable[[T], int] = lambda _: 0,
) -> Iterator[R]:
    """Map lazily, with up to `ahead` items under way, or fewer once their `size` reaches BYTES_IN_FLIGHT.

    If `items` fails, those under way are still delivered.
    """
    waiting: deque[tuple[Future[R], int]] = deque()
    stream, failure, held = iter(items), None, 0
    try:
        while True:
            try:
                item = next(stream)
            except StopIteration:
                break
            except Exception as error:
                failure = error
                break
            waiting.append((workers.submit(work, item), size(item)))
            held += waiting[-1][1]
            del item
            while len(waiting) >= ahead or held >= BYTES_IN_FLIGHT:
                held -= waiting[0][1]
                yield waiting.popleft()[0].result()
        while waiting:
            yield waiting.popleft()[0].result()
        if failure:
            raise failure
    finally:
        for future, _ in waiting:
            future.cancel()


def shared(change: Callable[[], AbstractContextManager[object]]) -> Callable[[], AbstractContextManager[None]]:
    """For a change to the whole process: the first thread to enter makes it, and the last to leave undoes it."""
    lock, made, inside = threading.Lock(), ExitStack(), 0

    @contextmanager
    def entered() -> Iterator[None]:
        nonlocal inside
        with lock:
            if not inside:
                made.enter_context(change())
            inside += 1
        try:
            yield
        finally:
            with lock:
                inside -= 1
                if not inside:
                    made.close()

    return entered
