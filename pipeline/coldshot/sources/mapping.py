"""Working through images' files on threads, with few of their bytes in memory at a time."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor

from coldshot.config import settings
from coldshot.console import progress
from coldshot.threads import in_order

AHEAD = 8  # files for each worker, so that one slow file leaves no worker idle


def map_files[R](
    work: Callable[[str, bytes], R], files: Iterable[tuple[str, bytes]], what: str, count: int
) -> Iterator[tuple[str, R]]:
    """Each file's hash, and what `work` makes of that and its bytes. `what` and `count` are for the progress bar."""

    def one(file: tuple[str, bytes]) -> tuple[str, R]:
        return file[0], work(*file)

    with ThreadPoolExecutor(workers := settings.workers()) as threads, progress(what, count) as advance:
        for result in in_order(threads, one, files, AHEAD * workers, lambda file: len(file[1])):
            yield result
            advance(1)
