"""What the rest of coldshot needs from a loaded model. Vectors are float32, with their norms."""

from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray
from PIL.Image import Image

from coldshot.encoders.backends.tokens import Tokens
from coldshot.store.block import Logits

Kind = Literal["images", "texts"]


class Pace(NamedTuple):
    """`streams` batches of `batch` inputs run at once, each on `threads` of torch's threads."""

    batch: int
    streams: int
    threads: int
    on_card: bool = False


class Tower(Protocol):
    logits: Logits
    pace: Pace

    def encode(self, inputs: Sequence[Any]) -> NDArray[np.float32]:
        """(n, d) for texts, and (n, 2, d) for images: each vector, and its detail. The streams share this."""


class ImageTower(Tower, Protocol):
    least_side: int | None  # a large JPEG may be decoded at reduced size, down to this

    @property
    def prepare(self) -> Callable[[Image, Sequence[str], str], list[Any]]:
        """Gives the input for each view of an RGB picture, whose hash seeds the random ones.

        Threads share it. It pickles without the weights, so that other processes can run it.
        """


class TextTower(Tower, Protocol):
    """Its inputs are lists of token ids."""

    tokens: Tokens

    def order(self, text: str) -> Any:
        """A sort key that brings together the texts that are cheap to encode together."""
