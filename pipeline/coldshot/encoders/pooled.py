"""A model behind the pool: look each vector up, and load the model only for those that are missing."""

import hashlib
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from coldshot.console import progress, say
from coldshot.encoders.batches import Blocks, ImageJob
from coldshot.encoders.checkpoint import Checkpoint
from coldshot.encoders.gathering import Gathering
from coldshot.encoders.runners import InProcess, OnRay
from coldshot.errors import ColdshotError, some
from coldshot.sources.decode import DECODER_VERSION
from coldshot.store.block import Block, Shelf
from coldshot.store.pool.import_v1 import import_v1, old_segments
from coldshot.store.pool.pool import Pool

ReadImages = Callable[[Collection[str]], Iterator[tuple[str, bytes]]]
Refill = Callable[[Shelf, Collection[bytes]], Mapping[str, str]]


class Embedded(NamedTuple):
    block: Block
    encoded: int
    skipped: dict[str, str]  # why an image did not decode, by its hash

    @property
    def work(self) -> str:
        return f"encoded {self.encoded}, reused {len(self.block.keys) - self.encoded}"


class PooledModel:
    """`refill` is called when the pool lacks a vector, and may add to it before anything is encoded.

    It returns why images did not decode in earlier runs. With a `ray_address`, the encoding is done there.
    """

    def __init__(
        self,
        checkpoint: Checkpoint,
        precision: str,
        pool: Pool,
        *,
        device: str | None = None,
        scratch: Path | None = None,
        refill: Refill | None = None,
        ray_address: str | None = None,
    ) -> None:
        self._checkpoint, self._pool = checkpoint, pool
        self._scratch, self._refill = scratch, refill
        self._undecodable: dict[str, str] = {}
        self._runner = (
            OnRay(checkpoint, precision, ray_address) if ray_address else InProcess(checkpoint, precision, device)
        )
        self.image_shelf = Shelf(checkpoint.identity, precision, "images")
        self.text_shelf = Shelf(checkpoint.identity, precision, "texts")

    def image_key(self, sha256: str, view: str) -> bytes:
        return _key(self.image_shelf, f"decoder {DECODER_VERSION}", view, sha256)

    def text_key(self, text: str) -> bytes:
        return _key(self.text_shelf, text)

    def texts(self, texts: Sequence[str]) -> Embedded:
        """A row for each distinct text, in order."""
        by_key = {self.text_key(text): text for text in texts}
        rows = self._look_up(self.text_shelf, by_key)
        missing = {key: by_key[key] for key in rows.missing}
        if missing:
            self._encode(self.text_shelf, rows, self._runner.texts(missing))
        block = rows.finish()
        if cut := [f"{text[:60]}..." for text, is_cut in zip(by_key.values(), block.cut, strict=True) if is_cut]:
            say(f"{len(cut)} of the texts passed the model's token limit, and lost their ends: {some(cut)}")
        return Embedded(block, len(missing), {})

    def images(self, names: Mapping[str, str], views: Sequence[str], read: ReadImages) -> Embedded:
        """A row for each view of each image that decodes, view by view. `names` maps hashes to names for messages."""
        keys = {(sha256, view): self.image_key(sha256, view) for view in views for sha256 in names}
        rows = self._look_up(self.image_shelf, keys.values())
        lacking: dict[str, dict[str, bytes]] = {}
        for (sha256, view), key in keys.items():
            if key in rows.missing:
                lacking.setdefault(sha256, {})[view] = key

        skipped: dict[str, str] = {}
        encoded = 0
        if lacking.keys() <= self._undecodable.keys():  # so a teammate needs no images for the sake of a bad one
            skipped = {sha256: self._undecodable[sha256] for sha256 in lacking}
        else:
            jobs = (ImageJob(sha256, names[sha256], data, lacking[sha256]) for sha256, data in read(lacking))
            blocks = self._runner.images(jobs, len(lacking), skipped.__setitem__)
            encoded = self._encode(self.image_shelf, rows, blocks)
        unread = [s for s, wanted in lacking.items() if s not in skipped and rows.missing.keys() & wanted.values()]
        if unread:
            raise ColdshotError(f"{some(names[sha256] for sha256 in unread)} changed during this run. Run it again.")
        return Embedded(rows.finish(), encoded, skipped)

    def _look_up(self, shelf: Shelf, keys: Collection[bytes]) -> Gathering:
        rows = Gathering(keys, self._scratch)
        for block in self._pool.read(shelf, rows.missing):
            rows.add(block)
        for block in import_v1(self._pool, old_segments(self._pool, shelf)) if rows.missing else ():
            if (found := block.claim(rows.missing.keys() & block.keys)).keys:
                rows.add(found)
        if rows.missing and self._refill:
            self._undecodable |= self._refill(shelf, rows.missing)
            for block in self._pool.read(shelf, rows.missing):
                rows.add(block)
        return rows

    def _encode(self, shelf: Shelf, rows: Gathering, blocks: Blocks) -> int:
        wanted = len(rows.missing)
        with (
            closing(blocks),
            self._pool.writer(shelf, self._checkpoint.name) as publish,
            progress(f"Encoding {shelf.kind}", wanted) as advance,
        ):
            for block in blocks:
                publish(block)
                rows.add(block)
                advance(len(block.keys))
        return wanted - len(rows.missing)


def _key(shelf: Shelf, *content: str) -> bytes:
    return hashlib.sha256("\0".join([*shelf, *content]).encode(errors="surrogatepass")).digest()
