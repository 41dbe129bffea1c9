"""Work on several threads, with its results in order. Pillow, torch and the kernels all release the GIL."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager

BYTES_IN_FLIGHT = 256 * 2**20
READERS = 16
QUICK_SECONDS, SLACK_SECONDS = 0.0003, 0.002  # a small file takes a tenth of the first, if its disk is local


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


def side_by_side[T, R](
    work: Callable[[T], R], items: Iterable[T], size: Callable[[T], int] = lambda _: 0
) -> Iterator[R]:
    """`map`, for work on files. It goes to threads once it proves slow, as on a network disk: they slow quick work."""
    stream, allowed = iter(items), SLACK_SECONDS
    for item in stream:
        start = time.perf_counter()
        done = work(item)
        allowed += QUICK_SECONDS - (time.perf_counter() - start)
        del item
        yield done
        if allowed < 0:
            del done
            with ThreadPoolExecutor(READERS) as readers:
                yield from in_order(readers, work, stream, 2 * READERS, size)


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
