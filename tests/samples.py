"""Small made-up images and vectors."""

import io
import zlib

import numpy as np
from PIL import Image

from coldshot.store.pool import Shelf
from coldshot.store.segment import Block, Logits

SHELF = Shelf("model", "exact", "images")


def picture(seed, size=(40, 30)):
    blobs = np.random.default_rng(zlib.crc32(str(seed).encode())).integers(0, 256, (4, 5, 3), dtype=np.uint8)
    return Image.fromarray(blobs).resize(size, Image.Resampling.BICUBIC)


def encoded(image, format="PNG", **options):
    buffer = io.BytesIO()
    image.save(buffer, format, **options)
    return buffer.getvalue()


def write_images(root, *paths, size=(40, 30)):
    """A different picture at each path."""
    for path in paths:
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_bytes(encoded(picture(path, size)))
    return [root / path for path in paths]


def half_a_jpeg():
    data = encoded(picture("half", (200, 200)), "JPEG")
    return data[: len(data) // 2]


def key(number):
    return number.to_bytes(32, "little")


def block(numbers, width=4):
    """Vectors that can be told from their keys."""
    numbers = list(numbers)
    vectors = np.array(numbers, np.float32)[:, None] + np.arange(1, width + 1, dtype=np.float32) / 8
    return Block([key(n) for n in numbers], vectors, np.array(numbers) % 3 == 0, Logits(100.0, -1.5))


def flip_a_byte(path, at=0.5):
    data = bytearray(path.read_bytes())
    data[int(len(data) * at)] ^= 0x10
    path.chmod(0o644)
    path.write_bytes(data)
