"""Looking after a pool: what it holds, whether that is sound, and making it smaller. Each is safe beside others."""

import re
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from coldshot.console import progress, say
from coldshot.errors import ColdshotError, some
from coldshot.store.block import Block, Shelf
from coldshot.store.inspections import INSPECTIONS_KIND
from coldshot.store.pool import replies
from coldshot.store.pool.files import DRAFT
from coldshot.store.pool.import_v1 import import_v1
from coldshot.store.pool.pool import FOLDER, MODEL_NAME, Pool, is_small
from coldshot.store.pool.segment import POOL_VERSION, Segment, Tags, is_in, tags_of

ABANDONED_AFTER_SECONDS = 3600
LEFTOVER = re.compile(rf"v[12]/.*(\.[0-9a-f]{{32}}{re.escape(DRAFT)}|\.parquet\.damaged)")
SHORT_ID = 12


class Holding(NamedTuple):
    """`vectors` counts each copy."""

    name: str
    shelf: Shelf
    vectors: int
    files: int
    size: int


class Contents:
    """One listing of the whole pool. Files that coldshot did not write are never touched."""

    def __init__(self, pool: Pool) -> None:
        self._pool, self._listing, self.location = pool, pool.files.everything(), pool.files.name
        if sum(1 for _ in import_v1(pool, self._listing)):
            self._listing = pool.files.everything()
        self.shelves: dict[Shelf, list[Segment]] = defaultdict(list)
        self.replies: dict[str, int] = {}
        self._name_files: dict[str, str] = {}
        newer = set()
        for path, size in self._listing.items():
            version, *inside = path.split("/")
            if version not in (FOLDER, "v1"):
                newer |= {int(version[1:])} if inside and re.fullmatch(r"v[1-9]\d*", version) else set()
            elif len(inside) == 4 and (segment := Segment.named(path, size)):
                self.shelves[Shelf(*inside[:3])].append(segment)
            elif path.startswith(replies.FOLDER) and replies.NAME.search(path):
                self.replies[path] = size
            elif inside[1:] == [MODEL_NAME]:
                self._name_files[inside[0]] = path
        for number in sorted(newer):
            say(
                f"The pool's folder v{number} has format version {number}, and this coldshot reads up to version "
                f"{POOL_VERSION}. It is left alone."
            )

    @property
    def segments(self) -> list[Segment]:
        return [segment for segments in self.shelves.values() for segment in segments]

    def names(self) -> dict[str, str]:
        """By identity, the name under which each model last added vectors. The first format kept none."""
        found = self._pool.files.fetch([*self._name_files.values()])
        names = {model: found.get(path, b"").decode(errors="replace") for model, path in self._name_files.items()}
        return {shelf.model: names.get(shelf.model) or "(unnamed)" for shelf in self.shelves}

    def holdings(self) -> Iterator[Holding]:
        names = self.names()
        for shelf, segments in sorted(self.shelves.items(), key=lambda item: (names[item[0].model], item[0])):
            if shelf.kind == INSPECTIONS_KIND:  # its rows are no vectors
                continue
            count = sum(one.rows for one in segments)
            yield Holding(names[shelf.model], shelf, count, len(segments), sum(one.size for one in segments))

    def verify(self) -> list[str]:
        """Read every byte, and return the damaged files, of which only the sound vectors stay."""
        with progress("Verifying", len(self.segments)) as advance:
            for shelf, segments in self.shelves.items():
                for segment in segments:
                    self._pool.load(shelf, segment)
                    advance(1)
        list(replies.Replies(self._pool).sound(self.replies))
        return self._pool.damaged

    def compact(self) -> None:
        """Join small segments, drop second copies, and clear what crashes left."""
        for path in filter(LEFTOVER.fullmatch, self._listing):
            if time.time() - (self._pool.files.modified(path) or 0) > ABANDONED_AFTER_SECONDS:
                self._pool.files.remove(path)
        for shelf, segments in self.shelves.items():
            _compact(self._pool, shelf, segments)

    def find_model(self, asked: str) -> str:
        """The identity that has this name, or starts with this id."""
        names = self.names()
        found = [
            model for model, name in names.items() if name == asked or (len(asked) > 3 and model.startswith(asked))
        ]
        if not found:
            raise ColdshotError(f"The pool has no model with the name or id {asked!r}. `coldshot cache` lists them.")
        if len(found) > 1:
            ids = some(model[:SHORT_ID] for model in found)
            raise ColdshotError(f"{asked!r} fits several models. Give one of their ids: {ids}.")
        return found[0]

    def remove(self, model: str) -> None:
        for shelf, segments in self.shelves.items():
            for segment in segments if shelf.model == model else ():
                self._pool.files.remove(segment.path)
        if model in self._name_files:
            self._pool.files.remove(self._name_files[model])


def _compact(pool: Pool, shelf: Shelf, segments: Sequence[Segment]) -> None:
    tags = dict(pool.tags(segments))
    every = np.concatenate([tags_of([]), *(own for own in tags.values() if own is not None)])
    every.sort()
    repeated: Tags = np.unique(every[1:][every[1:] == every[:-1]])
    # Every holder of a copy is rewritten. If one were trusted to stay, two compactions could each trust the other's.
    faulty = {one for one, own in tags.items() if own is None or is_in(own, repeated).any()}
    chosen = [one for one in segments if one in faulty or is_small(one)]
    kept: set[bytes] = set()

    def first_copies(block: Block) -> Block:
        block = block.claim(set(block.keys) - kept)
        kept.update(compress(block.keys, is_in(tags_of(block.keys), repeated)))
        return block

    if faulty or len(chosen) > 1:
        pool.rewrite(shelf, chosen, first_copies)
