"""The pool: vectors and replies by content key, outside every DVC output, shared without locks.

Segments appear whole and never change. One is deleted only by a process that has since published each of its sound
rows in a newer one. So no race loses a row, and a reader that finds a segment gone lists the folder again.
"""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import compress

import numpy as np

from coldshot.config import settings
from coldshot.console import say
from coldshot.errors import ColdshotError
from coldshot.store.block import Block, Shelf
from coldshot.store.pool.files import PoolFiles, Spans
from coldshot.store.pool.segment import POOL_VERSION, Segment, Tags, is_in, pack, tags_of

PUBLISH_EVERY_SECONDS = 5.0
FULL_SEGMENT_BYTES = 16 * 2**20
MERGE_AT_SEGMENTS = 16
HEADS_AT_ONCE = 64
BYTES_AT_ONCE = 64 * 2**20
MOST_LISTINGS = 8  # or busy writers could keep a reader listing for ever
FOLDER = f"v{POOL_VERSION}"
MODEL_NAME = "name.txt"


class Pool:
    def __init__(self, location: str | None = None) -> None:
        self.files = PoolFiles(location or settings.pool_location())
        self.damaged: list[str] = []
        self._merges = True

    def read(self, shelf: Shelf, keys: Iterable[bytes]) -> Iterator[Block]:
        """The wanted rows that the pool has, each once, and checked."""
        wanted, seen = set(keys), set[Segment]()
        # A listing that races with a merge can miss both the old segments and the new one.
        for _ in range(MOST_LISTINGS):
            if not wanted or not (unseen := [one for one in self.segments(shelf) if one not in seen]):
                return
            seen.update(unseen)
            for block in self._likely_rows(shelf, unseen, np.sort(tags_of(wanted))):
                if (found := block.claim(wanted)).keys:
                    yield found
                if not wanted:
                    return

    def lacking(self, shelf: Shelf, keys: Sequence[bytes]) -> set[bytes]:
        """The keys that no segment's head names. It reads no vector."""
        tags = tags_of(keys)
        among = np.sort(tags)
        held = [own[is_in(own, among)] for _, own in self.tags(self.segments(shelf)) if own is not None]
        return set(compress(keys, ~np.isin(tags, np.concatenate([tags[:0], *held]))))

    @contextmanager
    def writer(self, shelf: Shelf, model_name: str | None = None) -> Iterator[Callable[[Block], None]]:
        """Yield a function that adds blocks. They are published every few seconds, and on any exit."""
        pending: list[Block] = []
        held, count, published = 0, 0, time.monotonic()

        def publish() -> None:
            nonlocal held, count, published
            blocks, pending[:], held = pending[:], [], 0
            if blocks:
                self.publish(shelf, Block.join(blocks))
                if model_name and not count:
                    self.files.put(f"{FOLDER}/{shelf.model}/{MODEL_NAME}", model_name.encode(errors="replace"))
                count += 1
            published = time.monotonic()

        def add(block: Block) -> None:
            nonlocal held
            pending.append(block)
            held += block.vectors.nbytes
            if held >= FULL_SEGMENT_BYTES or time.monotonic() - published >= PUBLISH_EVERY_SECONDS:
                publish()
                if count % MERGE_AT_SEGMENTS == 0:
                    self._merge_small(shelf)

        try:
            yield add
        finally:
            publish()
        if count:
            self._merge_small(shelf)

    def segments(self, shelf: Shelf) -> list[Segment]:
        listing = self.files.listing("/".join([FOLDER, *shelf]))
        return [segment for path, size in listing.items() if (segment := Segment.named(path, size))]

    def tags(self, segments: Sequence[Segment]) -> Iterator[tuple[Segment, Tags | None]]:
        """The start of each key in each segment, or None if it is damaged or gone: loading it tells which."""
        for start in range(0, len(segments), HEADS_AT_ONCE):
            some = segments[start : start + HEADS_AT_ONCE]
            heads = self.files.fetch_spans({s.path: [(0, s.head_bytes)] for s in some if s.size})
            for one in some:
                yield one, one.tags(heads.get(one.path, b""))

    def load(self, shelf: Shelf, segment: Segment) -> Block | None:
        """All its sound rows, if it is still there. A damaged one is named, and replaced by a segment of those."""
        if (data := self.files.fetch([segment.path]).get(segment.path)) is None:
            return None
        block, whole = segment.unpack(data)
        if not whole:
            self.damaged.append(segment.path)
            say(
                f"The segment {segment.path} in the pool {self.files.name} is damaged. "
                f"{len(block.keys) if block else 0} of its vectors are sound; any others will be encoded again."
            )
            with suppress(ColdshotError):  # a pool that is read-only or full still serves
                if block:
                    self.publish(shelf, block)
                self.files.remove(segment.path)
        return block

    def rewrite(self, shelf: Shelf, segments: Iterable[Segment], keep: Callable[[Block], Block] | None = None) -> None:
        """Move their rows to full segments. `keep` may drop a row only if it has kept that key before."""
        blocks: list[Block] = []
        sources: list[str] = []

        def flush() -> None:
            if blocks:
                self.publish(shelf, Block.join(blocks))
            for path in sources:
                self.files.remove(path)
            blocks.clear()
            sources.clear()

        for segment in segments:
            if block := self.load(shelf, segment):
                sources.append(segment.path)
                if (block := keep(block) if keep else block).keys:
                    blocks.append(block)
            if sum(held.vectors.nbytes for held in blocks) >= FULL_SEGMENT_BYTES:
                flush()
        flush()

    def _likely_rows(self, shelf: Shelf, segments: Sequence[Segment], among: Tags) -> Iterator[Block]:
        """The rows whose tags are among the wanted ones, and some of their neighbours."""
        planned: dict[Segment, Spans] = {}
        size = 0
        for segment, tags in self.tags(segments):
            if tags is not None and not len(rows := np.flatnonzero(is_in(tags, among))):
                continue
            if tags is None:
                yield from filter(None, [self.load(shelf, segment)])
                continue
            planned[segment] = spans = list(segment.spans(rows, self.files.gap))
            size += sum(stop - start for start, stop in spans)
            if size >= BYTES_AT_ONCE:
                yield from self._fetch(shelf, planned)
                planned, size = {}, 0
        yield from self._fetch(shelf, planned)

    def _fetch(self, shelf: Shelf, planned: dict[Segment, Spans]) -> Iterator[Block]:
        fetched = self.files.fetch_spans({segment.path: spans for segment, spans in planned.items()})
        for segment in planned:
            block, sound = segment.sound_rows(fetched.pop(segment.path, b""))
            if block := block if sound else self.load(shelf, segment):
                yield block

    def publish(self, shelf: Shelf, block: Block) -> None:
        name, data = pack(block)
        self.files.put("/".join([FOLDER, *shelf, name]), data)

    def _merge_small(self, shelf: Shelf) -> None:
        """Keep the files few: a slow machine publishes a small segment every few seconds."""
        if not self._merges:
            return
        try:
            small = [one for one in self.segments(shelf) if is_small(one)]
            if len(small) >= MERGE_AT_SEGMENTS:
                self.rewrite(shelf, small[: 4 * MERGE_AT_SEGMENTS])
        except ColdshotError:  # the vectors are safe. With no right to delete, each try would add a copy
            self._merges = False


def is_small(segment: Segment) -> bool:
    return segment.size < FULL_SEGMENT_BYTES
