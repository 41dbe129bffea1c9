"""What the rest of coldshot needs from a loaded model."""

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray
from PIL.Image import Image

from coldshot.store.segment import Logits


class Towers(Protocol):
    """An image tower and a text tower. Vectors are float32 (n, d), with their norms."""

    logits: Logits
    image_batch: int
    text_batch: int

    def prepare(self, image: Image, views: Sequence[str], sha256: str) -> list[Any]:
        """The model's input for each view of an RGB picture, whose hash seeds the random ones. Threads share this."""

    def encode_images(self, prepared: Sequence[Any]) -> NDArray[np.float32]: ...

    def encode_texts(self, texts: Sequence[str]) -> NDArray[np.float32]: ...

    def is_cut(self, texts: Sequence[str]) -> list[bool]:
        """Whether each text is longer than the token limit."""
