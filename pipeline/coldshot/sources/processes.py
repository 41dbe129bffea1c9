"""Decoding in other processes, which read the files themselves."""

import pickle
import signal
from collections.abc import Iterator, Sequence
from concurrent.futures import BrokenExecutor, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from tempfile import NamedTemporaryFile, TemporaryDirectory
from typing import Any

# Unlike multiprocessing's, its workers do not run the caller's script again, which may lack a guard.
from joblib.externals.loky import ProcessPoolExecutor

from coldshot.errors import ColdshotError
from coldshot.sources.jobs import Job, Work, at_hand, next_chunk
from coldshot.sources.pixels.limits import PIXELS_IN_FLIGHT, Share
from coldshot.threads import in_order

CHUNK, CHUNK_BYTES = 48, 4 * 2**20
AHEAD = 3  # chunks for each worker
IDLE_SECONDS = 60  # after which a worker ends, as it must if its parent was killed
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}

_work: Work[Any]


def on_processes[R](work: Work[R], jobs: Iterator[Job], workers: int) -> Iterator[R]:
    """A job that fails there, as does a picture too large for a worker's part of the memory, runs again here."""
    setup = {"initializer": _start, "initargs": (work, PIXELS_IN_FLIGHT // workers), "env": ONE_THREAD}

    def run(chunk: Sequence[Job]) -> list[R]:
        try:
            file = processes.submit(_run, chunk, folder).result()
        except BrokenExecutor:
            raise ColdshotError(
                "A process that decodes images was killed. If memory ran out, lower COLDSHOT_WORKERS."
            ) from None
        with file.open("rb") as opened:
            done: dict[str, R] = pickle.load(opened)
        file.unlink()
        done |= {job[0]: work(*job) for job in at_hand(job for job in chunk if job.sha256 not in done)}
        return [done[job.sha256] for job in chunk if job.sha256 in done]

    with (
        TemporaryDirectory(prefix="coldshot-") as folder,
        ProcessPoolExecutor(workers, timeout=IDLE_SECONDS, **setup) as processes,
        ThreadPoolExecutor(2 * workers) as threads,
    ):
        chunks = iter(partial(next_chunk, jobs, CHUNK, CHUNK_BYTES), [])
        for results in in_order(threads, run, chunks, AHEAD * workers, lambda chunk: sum(job.size for job in chunk)):
            yield from results


def _start(work: Work[Any], most_pixels: int) -> None:
    global _work
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent ends the work
    _work, Share.most = work, most_pixels


def _run(chunk: Sequence[Job], folder: str) -> Path:
    """The results go back in a file: the one pipe that the workers share carries too little, and under the GIL."""
    done = {}
    for job in at_hand(chunk, OSError):
        with suppress(ColdshotError, MemoryError):
            done[job[0]] = _work(*job)
    with NamedTemporaryFile(dir=folder, delete=False) as file:
        pickle.dump(done, file, pickle.HIGHEST_PROTOCOL)
    return Path(file.name)
