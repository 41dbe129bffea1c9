"""Refilling the pool from earlier outputs in DVC's cache, which is how a teammate's pulled vectors get reused."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from coldshot.console import say
from coldshot.errors import DamagedOutputError
from coldshot.store.block import Shelf
from coldshot.store.dvc.cache import Cached, earlier_outputs
from coldshot.store.outputs.names import UNDECODABLE
from coldshot.store.outputs.tables import read_table
from coldshot.store.outputs.vectors import INDEX, SHARD_ROWS, VectorStore
from coldshot.store.pool.pool import Pool


def refill(pool: Pool, output: Path, model_name: str, shelf: Shelf, wanted: Collection[bytes]) -> dict[str, str]:
    """Add all of the last output, and the wanted rows of the others. Returns why images did not decode, by hash."""
    left = set(wanted)
    undecodable: dict[str, str] = {}
    for number, cached in enumerate(earlier_outputs(output)):
        if not cached.has(INDEX):  # it was not pulled, or there were no shots
            continue
        with _naming_damage(cached):
            store = VectorStore(cached.output, cached.files)
            keys, is_last = store.keys(), number == 0 and cached.output.resolve() == output.resolve()
            missing = left.intersection(keys) | (pool.lacking(store.shelf, keys) if is_last else set())
            with pool.writer(store.shelf, model_name if store.shelf == shelf else None) as add:
                for start in range(0, len(keys), SHARD_ROWS):
                    if not missing.isdisjoint(keys[start : start + SHARD_ROWS]):
                        with _naming_damage(cached):
                            add(block := store.shard(start).claim(missing))
                            left.difference_update(block.keys)
            if cached.has(UNDECODABLE):
                rows = read_table(cached.files[UNDECODABLE]).to_pylist()
                undecodable = {row["sha256"]: row["reason"] for row in rows} | undecodable
        if not left:
            break
    return undecodable


@contextmanager
def _naming_damage(cached: Cached) -> Iterator[None]:
    try:
        yield
    except (DamagedOutputError, FileNotFoundError):
        cached.evict_damaged()
        say(f"A part of an earlier {cached.output} is damaged or missing in DVC's cache, and is not used.")
