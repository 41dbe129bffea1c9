"""A model behind the pool: look each vector up, and load the model only for those that are missing."""

import hashlib
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, Literal, NamedTuple

from coldshot import settings
from coldshot.console import progress, say
from coldshot.data.decode import DECODER_VERSION
from coldshot.encoders.batches import ImageJob, encode_images, encode_texts
from coldshot.encoders.checkpoint import Checkpoint
from coldshot.encoders.gathering import Gathering
from coldshot.errors import ColdshotError, some
from coldshot.store.pool import Pool, Shelf
from coldshot.store.segment import Block

ReadImages = Callable[[Collection[str]], Iterator[tuple[str, bytes]]]


class Embedded(NamedTuple):
    block: Block
    encoded: int
    skipped: dict[str, str]  # why an image did not decode, by its hash

    @property
    def work(self) -> str:
        return f"encoded {self.encoded}, reused {len(self.block.keys) - self.encoded}"


class PooledModel:
    """`refill` is called when the pool lacks a vector, and may add to it before anything is encoded."""

    def __init__(
        self,
        checkpoint: Checkpoint,
        precision: str,
        pool: Pool,
        *,
        device: str | None = None,
        scratch: Path | None = None,
        refill: Callable[[], None] | None = None,
    ) -> None:
        self._checkpoint, self._precision, self._pool = checkpoint, precision, pool
        self._device, self._scratch, self._refill = device, scratch, refill
        self._towers: dict[str, Any] = {}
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
            self._encode(self.text_shelf, rows, encode_texts(self._tower("texts"), missing))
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
        if lacking:
            jobs = (ImageJob(sha256, names[sha256], data, lacking[sha256]) for sha256, data in read(lacking))
            load = partial(self._tower, "images")
            blocks = encode_images(load, jobs, lambda job, why: skipped.update({job.sha256: why}))
            encoded = self._encode(self.image_shelf, rows, blocks)
        unread = [s for s, wanted in lacking.items() if s not in skipped and rows.missing.keys() & wanted.values()]
        if unread:
            raise ColdshotError(f"{some(names[sha256] for sha256 in unread)} changed during this run. Run it again.")
        return Embedded(rows.finish(), encoded, skipped)

    def _tower(self, kind: Literal["images", "texts"]) -> Any:
        if kind not in self._towers:
            from coldshot.encoders.selfcheck import load_tower  # torch takes seconds to import

            self._towers[kind] = load_tower(kind, self._checkpoint, self._precision, self._device or settings.device())
        return self._towers[kind]

    def _look_up(self, shelf: Shelf, keys: Collection[bytes]) -> Gathering:
        rows = Gathering(keys, self._scratch)
        for block in self._pool.read(shelf, rows.missing):
            rows.add(block)
        if rows.missing and self._refill:
            self._refill()
            for block in self._pool.read(shelf, rows.missing):
                rows.add(block)
        return rows

    def _encode(self, shelf: Shelf, rows: Gathering, blocks: Iterator[Block]) -> int:
        wanted = len(rows.missing)
        with self._pool.writer(shelf) as publish, progress(f"Encoding {shelf.kind}", wanted) as advance:
            for block in blocks:
                publish(block)
                rows.add(block)
                advance(len(block.keys))
        return wanted - len(rows.missing)


def _key(shelf: Shelf, *content: str) -> bytes:
    return hashlib.sha256("\0".join([*shelf, *content]).encode(errors="surrogatepass")).digest()
