"""What the driver asks of the cluster. Its settings travel with it, since the workers have their own environment."""

from dataclasses import replace
from typing import NamedTuple, Self

from coldshot.config import settings
from coldshot.encoders.checkpoint import RECIPE_VERSION, Checkpoint
from coldshot.encoders.protocol import Kind
from coldshot.errors import ColdshotError
from coldshot.sources.pixels.version import DECODER_VERSION

VERSIONS = DECODER_VERSION, RECIPE_VERSION


class Order(NamedTuple):
    kind: Kind
    checkpoint: Checkpoint
    precision: str
    versions: tuple[int, int]
    batch_size: int | None

    @classmethod
    def of(cls, kind: Kind, checkpoint: Checkpoint, precision: str) -> Self:
        name = checkpoint.name if checkpoint.commit else str(checkpoint.folder().resolve())
        return cls(kind, replace(checkpoint, name=name), precision, VERSIONS, settings.batch_size())

    def check(self) -> None:
        """On a worker, whose vectors must not enter the pool under another recipe's keys."""
        if self.versions != VERSIONS:
            raise ColdshotError("A node of the Ray cluster has another version of coldshot, which gives other vectors.")
