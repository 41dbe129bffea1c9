"""Bytes to the upright RGB picture that a viewer shows."""

import io
import struct
import warnings
from contextlib import suppress
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError
from pillow_heif import register_heif_opener

from coldshot.errors import BadImageError

# Part of every image vector's key. Raise it when any file would decode to other pixels.
DECODER_VERSION = 1

MAX_PIXELS = 175_000_000
# CLIP scales the short side up to its input size, so a one-pixel strip would grow to gigabytes.
MAX_ASPECT = 1000

# Pillow knows more, but some of the others run outside programs, or take any bytes for an image.
FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "HEIF", "TIFF", "GIF", "BMP", "PPM", "JPEG2000")

register_heif_opener()
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning, module="PIL")


def looks_like_image(path: Path) -> bool:
    try:
        with Image.open(path, formats=FORMATS):
            return True
    except Exception as error:
        return isinstance(error, Image.DecompressionBombError)


def decode(data: bytes, least_side: int | None = None) -> Image.Image:
    """The first frame, in 8-bit RGB on white. A failure's text is stored, so it must be the same on each run.

    With `least_side`, a JPEG is decoded at a half, a quarter or an eighth of its size if no side gets shorter.
    """
    if not data:
        raise BadImageError("the file is empty")
    try:
        image = Image.open(io.BytesIO(data), formats=FORMATS)
        _check_size(*image.size)
        if least_side and image.format in ("JPEG", "MPO"):
            image.draft(None, (least_side, least_side))
        image.load()
        # Pillow turns the pixels before it rewrites the EXIF block, and a fault in that block spoils no picture.
        with suppress(struct.error, SyntaxError, TypeError, ValueError):
            ImageOps.exif_transpose(image, in_place=True)
        return _on_white(_to_8_bits(image))
    except (BadImageError, MemoryError):
        raise
    except UnidentifiedImageError:
        raise BadImageError("not an image in a known format") from None
    except Image.DecompressionBombError:
        raise BadImageError(f"more than {MAX_PIXELS:,} pixels") from None
    except Exception as error:  # Pillow's plugins raise many kinds
        raise BadImageError(f"does not decode: {error}") from None


def _check_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise BadImageError(f"more than {MAX_PIXELS:,} pixels")
    if max(width, height) > MAX_ASPECT * min(width, height):
        raise BadImageError(f"{width} x {height} pixels: one side is more than {MAX_ASPECT} times the other")


def _to_8_bits(image: Image.Image) -> Image.Image:
    """Scale deep greys, which `convert` would clip."""
    if not image.mode.startswith(("I", "F")):
        return image
    values = np.nan_to_num(np.asarray(image, dtype=np.float32), posinf=0, neginf=0)
    black, white = 0.0, 1.0 if image.mode == "F" else 65535.0
    if values.min() < black or values.max() > white:  # measurements, with no agreed range
        black, white = min(float(values.min()), 0.0), max(float(values.max()), 0.0)
    grey = np.rint((values - black) * (255 / (white - black))).astype(np.uint8)
    if "transparency" in image.info:
        grey[values == image.info["transparency"]] = 255
    return Image.fromarray(grey)


def _on_white(image: Image.Image) -> Image.Image:
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image if image.mode == "RGB" else image.convert("RGB")
