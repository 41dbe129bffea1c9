"""A small picture of an image."""

import io

from PIL import Image

from coldshot.errors import BadImageError
from coldshot.sources.decode import decoding

SIDE = 112


def reduced(data: bytes, side: int) -> Image.Image:
    """With none of the file's metadata, such as where a photo was taken: a report gets sent around."""
    with decoding(data, least_side=side) as (image, _):
        image.thumbnail((side, side))
    return Image.frombytes("RGB", image.size, image.tobytes())


def thumbnail(data: bytes) -> bytes:
    try:
        reduced(data, SIDE).save(buffer := io.BytesIO(), "WEBP", quality=60, method=1)
    except BadImageError:
        return b""
    return buffer.getvalue()
