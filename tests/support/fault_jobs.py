"""The work that test_faults.py interrupts. Each job is forked from a server that has already imported torch."""

import os
import resource
import time
from contextlib import contextmanager
from multiprocessing import get_context

import pyarrow as pa

from coldshot.commands.cache import compact
from coldshot.dataset.embedding import embed_images
from coldshot.encoders import pooled
from coldshot.encoders.checkpoint import Checkpoint
from coldshot.encoders.stores import stage_model, store_texts
from coldshot.errors import plain_errors
from coldshot.sources.opening import Origin, open_source
from coldshot.store.outputs.vectors import VectorStore
from coldshot.store.pool import pool

PUBLISH_EVERY_SECONDS = 0.01  # in place of 5, so that a short job publishes and merges many times
TEXTS = [f"a photo of thing {number}" for number in range(200)]

PROCESSES = get_context("forkserver")
PROCESSES.set_forkserver_preload(
    [
        *(f"coldshot.{name}" for name in ("encoders.fast.selfcheck", "dataset.embedding", "store.pool.maintenance")),
        *(f"transformers.models.auto.{part}_auto" for part in ("modeling", "tokenization", "image_processing")),
        *("transformers.models.clip.modeling_clip", "dvc.repo", "s3fs", "rich.progress", "joblib"),
    ]
)


class Job:
    """`kind` is "images", "texts" or "compact". Its output and logs go to a new folder."""

    def __init__(self, kind, folder, location, inputs=None, most_bytes=None, pause=0, store=None):
        folder.mkdir()
        self.folder, variables = folder, os.environ | {"COLDSHOT_POOL": str(location), "COLDSHOT_BATCH_SIZE": "4"}
        started = PROCESSES.Event()
        arguments = (kind, folder, variables, inputs, most_bytes, pause, started, store or folder / "store")
        self.process = PROCESSES.Process(target=_work, args=arguments)
        self.process.start()
        assert started.wait(300)

    def wait(self):
        self.process.join(300)
        assert "Traceback" not in self.output, self.output
        return self.process.exitcode

    @property
    def output(self):
        return (self.folder / "output").read_text()

    def vectors(self):
        assert self.wait() == 0, self.output
        return VectorStore(self.folder / "store").read()

    def batches(self):
        """When each was finished, and its size."""
        return [tuple(map(float, line.split())) for line in (self.folder / "batches").read_text().split("\n")[:-1]]

    def owed(self):
        """The vectors that must be in the pool: those older than the interval when the last batch was handed over."""
        before_last = self.batches()[:-1]
        return sum(size for moment, size in before_last if moment < before_last[-1][0] - PUBLISH_EVERY_SECONDS)


def _work(kind, folder, variables, inputs, most_bytes, pause, started, store):
    os.environ.clear()
    os.environ.update(variables)
    os.chdir(folder)
    output, log = (os.open(name, os.O_WRONLY | os.O_CREAT | os.O_APPEND) for name in ("output", "batches"))
    os.dup2(output, 1)
    os.dup2(output, 2)

    @contextmanager
    def logged(*_):
        yield lambda size: (os.write(log, f"{time.monotonic()} {size}\n".encode()), time.sleep(pause))

    pooled.progress, pool.PUBLISH_EVERY_SECONDS, pool.MERGE_AT_SEGMENTS = logged, PUBLISH_EVERY_SECONDS, 4
    if most_bytes:
        resource.setrlimit(resource.RLIMIT_FSIZE, (most_bytes, most_bytes))
    started.set()
    if kind == "compact":
        pool.FULL_SEGMENT_BYTES = 2000
        return compact()
    with plain_errors():
        model, images = stage_model(Checkpoint.resolve(str(inputs[0])), "exact", store), inputs[1]
        if kind == "texts":
            return store_texts(model, TEXTS, store)
        rows = [entry._asdict() | {"scored": True, "calibrates": False} for entry in open_source(images).entries()]
        return embed_images(model, pa.Table.from_pylist(rows), Origin(str(images)), ["raw", "flipped"], store)
