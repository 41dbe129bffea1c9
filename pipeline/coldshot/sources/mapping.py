"""Working through images' files on every core, with few of their bytes in memory at a time."""

from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor

from coldshot.config import settings
from coldshot.console import progress
from coldshot.sources.jobs import Job, Work, at_hand
from coldshot.threads import in_order

AHEAD = 8  # files for each worker, so that one slow file leaves no worker idle
# Decoding holds the GIL for a part of each image, so threads stop gaining at a few thousand images a second.
# Processes do not, but take up to a second to start.
LEAST_FILES, LEAST_WORKERS = 4000, 4


def work_through[R](work: Work[R], jobs: Iterator[Job], count: int, hurry: bool = True) -> Generator[R]:
    """The results, in order, for about `count` jobs. `work` must pickle.

    Without `hurry`, whatever takes the results is too slow to gain from processes.
    """
    workers = settings.workers()
    if hurry and count >= LEAST_FILES and workers >= LEAST_WORKERS:
        from coldshot.sources.processes import on_processes

        yield from on_processes(work, jobs, workers)
    else:
        with ThreadPoolExecutor(workers) as threads:
            yield from in_order(
                threads, lambda job: work(*job), at_hand(jobs), AHEAD * workers, lambda job: len(job[1])
            )


def map_files[R](work: Work[R], jobs: Iterator[Job], what: str, count: int) -> Iterator[R]:
    """Likewise, with a progress bar that says `what`."""
    with progress(what, count) as advance:
        for result in work_through(work, jobs, count):
            yield result
            advance(1)
