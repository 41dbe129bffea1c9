"""Refilling the pool from a stage's previous output, which is how a teammate's pulled vectors get reused."""

from pathlib import Path

from coldshot.console import say
from coldshot.errors import DamagedOutputError
from coldshot.store.dvc_cache import evict, previous_output
from coldshot.store.pool import Pool
from coldshot.store.vectors import INDEX, VectorStore


def refill(pool: Pool, output: Path) -> None:
    try:
        with previous_output(output) as previous:
            if previous and (previous / INDEX).exists():  # without shots, there is no store of them
                _add_missing(pool, VectorStore(previous))
    except DamagedOutputError:
        say(f"The previous {output} is damaged in DVC's cache. It has been removed from there.")
        evict(output)


def _add_missing(pool: Pool, store: VectorStore) -> None:
    missing = {bytes.fromhex(key) for key in store.index["key"].to_pylist()}
    for block in pool.read(store.shelf, missing):
        missing.difference_update(block.keys)
    if missing:
        with pool.writer(store.shelf) as add:
            for block in store.blocks():
                if rows := [row for row, key in enumerate(block.keys) if key in missing]:
                    add(block.take(rows))
