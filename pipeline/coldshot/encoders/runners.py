"""Where the vectors that the pool lacks are made: in this process, or by Ray."""

import threading
from collections import Counter
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from coldshot.config import settings
from coldshot.console import say
from coldshot.encoders.batches import Blocks, encode_images, encode_texts
from coldshot.encoders.checkpoint import Checkpoint
from coldshot.encoders.preparing import Finding, Report, from_first_sound
from coldshot.encoders.protocol import Kind
from coldshot.encoders.ray.order import Order
from coldshot.encoders.ray.session import before_importing_ray
from coldshot.sources.jobs import Job, at_hand

# Rounding a tower's weights to int8 takes about as long as it then saves on so many inputs.
WORTH_ROUNDING: dict[Kind, int] = {"images": 150, "texts": 300}
# While it loads a model, transformers patches torch for the whole process.
_LOADING = threading.Lock()


class InProcess:
    def __init__(self, checkpoint: Checkpoint, precision: str, device: str | None) -> None:
        self._checkpoint, self._precision, self._device = checkpoint, precision, device
        self._towers: dict[Kind, Any] = {}
        self._asked, self._settled = Counter[Kind](), set[Kind]()  # inputs so far; the towers that have tried int8

    def texts(self, texts: Mapping[bytes, str]) -> Blocks:
        return encode_texts(self._tower("texts", len(texts)), texts)

    def images(self, jobs: Iterator[Job], count: int, report: Report) -> Blocks:
        return encode_images(partial(self._tower, "images", count), jobs, count, report)

    def _tower(self, kind: Kind, count: int) -> Any:
        self._asked[kind] += count
        int8 = self._precision == "fast" and self._asked[kind] >= WORTH_ROUNDING[kind]
        if not self._is_ready(kind, int8):  # a loaded tower waits for no other model's loading
            with _LOADING:
                from coldshot.encoders.fast.selfcheck import load_tower  # torch takes seconds to import

                if not self._is_ready(kind, int8):
                    device = self._device or settings.device()
                    self._towers[kind] = load_tower(kind, self._checkpoint, self._precision, device, int8)
                    self._settled |= {kind} if int8 else set()
        return self._towers[kind]

    def _is_ready(self, kind: Kind, int8: bool) -> bool:
        return kind in self._towers and (not int8 or kind in self._settled or self._towers[kind].pace.on_card)


class OnRay:
    """Ray is started, or joined, only when there is something to encode."""

    def __init__(self, checkpoint: Checkpoint, precision: str, address: str) -> None:
        self._checkpoint, self._precision, self._address = checkpoint, precision, address

    def texts(self, texts: Mapping[bytes, str]) -> Blocks:
        in_order = sorted(texts.items(), key=lambda item: item[1])  # texts that start alike are cheap together
        return self._spread("texts", iter(in_order), len(texts), lambda *_: None)

    def images(self, jobs: Iterator[Job], count: int, report: Report) -> Blocks:
        """The workers read the files that they can reach. This process then reads the others for them."""
        unread: dict[str, Job] = {}

        def sent(job: Job) -> Job:
            if isinstance(job.data, Path):
                job = unread[job.sha256] = job._replace(data=job.data.absolute())
            return job

        def seen(finding: Finding) -> None:
            unread.pop(finding.sha256, None)
            report(finding)

        if sound := from_first_sound(jobs, report):
            yield from self._spread("images", map(sent, sound), count, seen)
        if unread:
            say(f"Ray's workers cannot read {len(unread):,} of the images, so this process sends them.")
            yield from self._spread("images", map(Job._make, at_hand(unread.values())), len(unread), report)

    def _spread(self, kind: Kind, work: Iterator[Any], count: int, report: Report) -> Blocks:
        order = Order.of(kind, self._checkpoint, self._precision)
        before_importing_ray(self._address)
        from coldshot.encoders.ray.driver import spread

        return spread(self._address, order, work, count, report)
