"""A small picture of an image."""

import io

from PIL import Image

from coldshot.errors import BadImageError
from coldshot.sources.decode import decoding

SIDE = 112


def thumbnail(data: bytes) -> bytes:
    """With none of the file's metadata, such as where a photo was taken: a report gets sent around."""
    try:
        with decoding(data, least_side=SIDE) as (image, _):
            image.thumbnail((SIDE, SIDE))
    except BadImageError:
        return b""
    Image.frombytes("RGB", image.size, image.tobytes()).save(buffer := io.BytesIO(), "WEBP", quality=60, method=1)
    return buffer.getvalue()
