"""The time and memory of finding scattered keys in a large pool. See docs/teams.md.

Each segment has as many rows as a full one of 768-wide vectors. A lookup reads the heads and the wanted rows alone,
so narrow vectors, which spare 30 GB of disk, cost it nearly the same. `--width 768` checks that.
"""

import argparse
import os
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from coldshot.store.block import Block, Logits, Shelf
from coldshot.store.pool.pool import FULL_SEGMENT_BYTES, Pool
from coldshot.store.pool.segment import POOL_VERSION, pack

SHELF = Shelf("model", "fast", "images")
ROWS = FULL_SEGMENT_BYTES // (4 * 768)


def fill(folder: Path, count: int, width: int, wanted: int) -> list[bytes]:
    """Returns some of the keys, from all over the pool."""
    random, chosen = np.random.default_rng(0), []
    places = np.sort(random.choice(count, wanted, replace=False))
    vectors = random.random((ROWS, width), np.float32)
    (shelf := folder.joinpath(f"v{POOL_VERSION}", *SHELF)).mkdir(parents=True)
    for start in range(0, count, ROWS):
        rows = min(ROWS, count - start)
        keys = np.frombuffer(random.bytes(32 * rows), "V32").tolist()
        name, data = pack(Block(keys, vectors[:rows], np.zeros(rows, bool), Logits(100, 0)))
        (shelf / name).write_bytes(data)
        chosen += [keys[place - start] for place in places[(places >= start) & (places < start + rows)]]
    return chosen


def look_up(folder: str, keys: list[bytes]) -> str:
    start = time.perf_counter()
    blocks = list(Pool(folder).read(SHELF, keys))
    seconds = time.perf_counter() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return f"found {sum(len(block.keys) for block in blocks):,} in {seconds:.2f} s, with {peak / 1e9:.2f} GB at most"


def forget(folder: Path) -> None:
    """Drop the files from the page cache."""
    os.sync()
    for path in folder.rglob("*.vectors"):
        with path.open("rb") as file:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in {"keys": 10_000_000, "wanted": 50_000, "width": 64}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    asked = parser.parse_args()
    with TemporaryDirectory() as folder:
        keys = fill(Path(folder), asked.keys, asked.width, asked.wanted)
        forget(Path(folder))
        for cache in ("cold", "warm"):
            with ProcessPoolExecutor(1, get_context("spawn")) as process:
                print(
                    f"{asked.keys:,} keys, {asked.width} wide, {cache}:", process.submit(look_up, folder, keys).result()
                )


if __name__ == "__main__":
    main()
