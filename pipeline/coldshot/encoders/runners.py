"""Where the vectors that the pool lacks are made: in this process, or by Ray."""

from collections.abc import Iterator, Mapping
from functools import partial
from itertools import chain
from typing import Any

from coldshot.config import settings
from coldshot.encoders.batches import Blocks, ImageJob, Skip, encode_images, encode_texts, first_sound
from coldshot.encoders.checkpoint import Checkpoint
from coldshot.encoders.protocol import Kind
from coldshot.encoders.ray.order import Order
from coldshot.encoders.ray.session import before_importing_ray


class InProcess:
    def __init__(self, checkpoint: Checkpoint, precision: str, device: str | None) -> None:
        self._checkpoint, self._precision, self._device = checkpoint, precision, device
        self._towers: dict[Kind, Any] = {}

    def texts(self, texts: Mapping[bytes, str]) -> Blocks:
        return encode_texts(self._tower("texts"), texts)

    def images(self, jobs: Iterator[ImageJob], count: int, skip: Skip) -> Blocks:
        return encode_images(partial(self._tower, "images"), jobs, skip)

    def _tower(self, kind: Kind) -> Any:
        if kind not in self._towers:
            from coldshot.encoders.fast.selfcheck import load_tower  # torch takes seconds to import

            self._towers[kind] = load_tower(kind, self._checkpoint, self._precision, self._device or settings.device())
        return self._towers[kind]


class OnRay:
    """Ray is started, or joined, only when there is something to encode."""

    def __init__(self, checkpoint: Checkpoint, precision: str, address: str) -> None:
        self._checkpoint, self._precision, self._address = checkpoint, precision, address

    def texts(self, texts: Mapping[bytes, str]) -> Blocks:
        in_order = sorted(texts.items(), key=lambda item: item[1])  # texts that start alike are cheap together
        return self._spread("texts", iter(in_order), len(texts), lambda *_: None)

    def images(self, jobs: Iterator[ImageJob], count: int, skip: Skip) -> Blocks:
        if first := first_sound(jobs, skip):
            yield from self._spread("images", chain(first[:1], jobs), count, skip)

    def _spread(self, kind: Kind, work: Iterator[Any], count: int, skip: Skip) -> Blocks:
        order = Order.of(kind, self._checkpoint, self._precision)
        before_importing_ray(self._address)
        from coldshot.encoders.ray.driver import spread

        return spread(self._address, order, work, count, skip)
