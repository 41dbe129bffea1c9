"""Learning of each image which vectors are its own, and whether it is blank, and keeping that in the pool."""

import hashlib
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress

import numpy as np
from PIL.Image import Image

from coldshot.errors import BadImageError, ColdshotError
from coldshot.sources.decode import decoding
from coldshot.sources.jobs import jobs_of
from coldshot.sources.mapping import map_files
from coldshot.sources.pixels.ground import MODEL_SIDE, is_blank
from coldshot.sources.pixels.version import DECODER_VERSION
from coldshot.sources.source import AbsentError
from coldshot.store.block import Block, Logits, Shelf
from coldshot.store.inspections import INSPECTIONS_KIND, Inspection
from coldshot.store.pool.pool import Pool

ReadImages = Callable[[Collection[str]], Iterator[tuple[str, bytes]]]


@contextmanager
def inspected(data: bytes, name: str, least_side: int | None) -> Iterator[tuple[Image | None, Inspection]]:
    """The picture, if the file decodes, and what is found in it. `name` is for messages."""
    try:
        with ExitStack() as stack:
            try:
                image, since = stack.enter_context(decoding(data, least_side))
            except BadImageError as error:
                yield None, Inspection(DECODER_VERSION, problem=str(error))
            else:
                yield image, Inspection(DECODER_VERSION, since, is_blank(image))
    except MemoryError:
        raise ColdshotError(f"Memory ran out while decoding {name}. Free some, or make that image smaller.") from None


def inspect(sha256: str, data: bytes, name: str) -> tuple[str, Inspection]:
    with inspected(data, name, MODEL_SIDE) as (_, found):
        return sha256, found


class PooledInspections:
    """This decoder's inspections of sound images, as rows (since, blank) on a shelf beside their vectors."""

    def __init__(self, pool: Pool, images: Shelf) -> None:
        self._pool, self._shelf = pool, images._replace(kind=INSPECTIONS_KIND)

    def read(self, hashes: Collection[str]) -> dict[str, Inspection]:
        by_key = {_key(sha256): sha256 for sha256 in hashes}
        return {
            by_key[key]: Inspection(DECODER_VERSION, int(since), bool(blank))
            for block in self._pool.read(self._shelf, by_key)
            for key, (since, blank) in zip(block.keys, block.vectors.tolist(), strict=True)
        }

    def inspect(self, hashes: Collection[str], names: Mapping[str, str], read: ReadImages) -> dict[str, Inspection]:
        """Decode those of the images that are at hand, with no model, and keep what is found."""
        found: dict[str, Inspection] = {}
        try:
            with suppress(AbsentError):
                jobs = jobs_of(read(hashes), names.__getitem__)
                found.update(map_files(inspect, jobs, "Checking images", len(hashes)))
        finally:
            self.write(found)
        return found

    def write(self, found: Mapping[str, Inspection]) -> None:
        with suppress(ColdshotError), self.writer() as keep:  # a pool that is read-only or full still serves
            keep(found)

    @contextmanager
    def writer(self) -> Iterator[Callable[[Mapping[str, Inspection]], None]]:
        def keep(found: Mapping[str, Inspection]) -> None:
            rows = {_key(s): (one.since, one.blank) for s, one in found.items() if is_current(one) and not one.problem}
            if rows:
                add(Block(list(rows), np.array([*rows.values()], np.float32), np.zeros(len(rows), bool), Logits(0, 0)))

        with self._pool.writer(self._shelf) as add:
            yield keep


def is_current(found: Inspection) -> bool:
    return found.decoder >= DECODER_VERSION


def _key(sha256: str) -> bytes:
    return hashlib.sha256(f"decoder {DECODER_VERSION}\0{sha256}".encode()).digest()
