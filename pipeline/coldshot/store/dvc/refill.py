"""Refilling the pool from earlier outputs in DVC's cache, which is how a teammate's pulled vectors get reused."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from coldshot.console import say
from coldshot.errors import DamagedOutputError
from coldshot.store.block import Shelf
from coldshot.store.dvc.cache import Cached, earlier_outputs
from coldshot.store.inspections import Inspection, read_inspections
from coldshot.store.outputs.names import INSPECTIONS, UNDECODABLE
from coldshot.store.outputs.tables import read_table
from coldshot.store.outputs.vectors import INDEX, SHARD_ROWS, VectorStore
from coldshot.store.pool.pool import Pool


def refill(pool: Pool, output: Path, model_name: str, shelf: Shelf, wanted: Collection[bytes]) -> None:
    """Add all of the last output, and the wanted rows of the others."""
    left = set(wanted)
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
        if not left:
            break


def earlier_inspections(output: Path) -> dict[str, Inspection]:
    """By each image's hash, what the newest decoder that has seen it found."""
    found: dict[str, Inspection] = {}
    for cached in earlier_outputs(output):
        own: dict[str, Inspection] = {}
        with _naming_damage(cached):
            if cached.has(INSPECTIONS):
                own = read_inspections(cached.files[INSPECTIONS])
            elif cached.has(UNDECODABLE):  # all that 0.2.0 kept
                rows = read_table(cached.files[UNDECODABLE]).to_pylist()
                own = {row["sha256"]: Inspection(problem=row["reason"]) for row in rows}
        found |= {s: one for s, one in own.items() if s not in found or one.decoder > found[s].decoder}
    return found


@contextmanager
def _naming_damage(cached: Cached) -> Iterator[None]:
    try:
        yield
    except DamagedOutputError, FileNotFoundError:
        cached.evict_damaged()
        say(f"A part of an earlier {cached.output} is damaged or missing in DVC's cache, and is not used.")
