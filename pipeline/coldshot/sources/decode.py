"""Bytes to the upright sRGB picture that a good viewer shows."""

import io
import logging
import struct
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from PIL import ExifTags, Image, ImageFile, ImageOps, PngImagePlugin, UnidentifiedImageError
from pillow_heif import register_heif_opener

from coldshot.errors import BadImageError
from coldshot.files import LFS_POINTER
from coldshot.sources.pixels import jpeg, rasters
from coldshot.sources.pixels.colour import srgb_transform, to_srgb
from coldshot.sources.pixels.ground import flatten
from coldshot.sources.pixels.limits import MAX_PHOTO_PIXELS, MAX_PIXELS, Share, check_size

# Pillow knows more, but some of the others run outside programs, or take any bytes for an image.
FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "HEIF", "TIFF", "GIF", "BMP", "PPM", "JPEG2000")
JPEGS = ("JPEG", "MPO")
MAX_PROFILE_BYTES = 16 * 2**20  # printers' profiles reach several MB, and editors' XMP notes too

register_heif_opener()
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning, module="PIL")
# Pillow has these limits only for the whole process. It refuses a picture of twice MAX_IMAGE_PIXELS.
Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS and max(Image.MAX_IMAGE_PIXELS, MAX_PHOTO_PIXELS // 2)
PngImagePlugin.MAX_TEXT_CHUNK = max(PngImagePlugin.MAX_TEXT_CHUNK, MAX_PROFILE_BYTES)
# Smaller blocks come from each thread's own heap, which keeps them once freed, so memory would grow with the workers.
Image.core.set_block_size(max(Image.core.get_block_size(), 64 * 2**20))  # type: ignore[attr-defined]
for library in ("PIL", "tifffile", "imagecodecs"):  # or Python prints their log lines, which name no file
    logging.getLogger(library).addHandler(logging.NullHandler())


class Decoded(NamedTuple):
    """`since` is the first decoder version that gave these pixels for the file. It is part of its vectors' keys."""

    image: Image.Image
    since: int


def looks_like_image(path: Path) -> bool:
    try:
        with Image.open(path, formats=FORMATS):
            return True
    except Exception as error:
        return isinstance(error, Image.DecompressionBombError)


def decode(data: bytes, least_side: int | None = None) -> Image.Image:
    with decoding(data, least_side) as decoded:
        return decoded.image


@contextmanager
def decoding(data: bytes, least_side: int | None = None) -> Iterator[Decoded]:
    """The first frame, in 8-bit RGB. Until the block ends, it counts among the pixels that threads may hold at once.

    With `least_side`, a JPEG is decoded at a half, a quarter or an eighth of its size if no side gets shorter.
    """
    with Share() as share:
        with _reasons():
            decoded = _decode(data, least_side, share)
        yield decoded


@contextmanager
def _reasons() -> Iterator[None]:
    """A failure's text is stored, so it must be the same on each run."""
    try:
        yield
    except BadImageError, MemoryError:
        raise
    except UnidentifiedImageError:
        raise BadImageError("not an image in a known format") from None
    except Image.DecompressionBombError:
        raise BadImageError(f"more than {MAX_PIXELS:,} pixels") from None
    except Exception as error:  # each format's reader raises its own kinds
        raise BadImageError(f"does not decode: {error}") from None


def _decode(data: bytes, least_side: int | None, share: Share) -> Decoded:
    if not data:
        raise BadImageError("the file is empty")
    if data.startswith(LFS_POINTER):
        raise BadImageError("a Git LFS pointer, not the image; run `git lfs pull`")
    image, revised = _load(data, least_side, share)
    # Pillow turns the pixels before it rewrites the EXIF block, and a fault in that block spoils no picture.
    with suppress(struct.error, SyntaxError, TypeError, ValueError):
        ImageOps.exif_transpose(image, in_place=True)
    if image.mode.startswith(("I", "F")):
        image, revised = rasters.of_deep_grey(image)
    transform, off_white = srgb_transform(image), False
    if image.has_transparency_data:
        image, off_white = flatten(image)
    if transform:
        image = to_srgb(image, transform)
    return Decoded(
        image if image.mode == "RGB" else image.convert("RGB"), 2 if revised or off_white or transform else 1
    )


def _load(data: bytes, least_side: int | None, share: Share) -> rasters.Raster:
    """By Pillow, unless it refuses the file or would lose some of what it holds."""
    try:
        image = Image.open(io.BytesIO(data), formats=FORMATS)
    except UnidentifiedImageError:
        if rasters.is_tiff(data):
            return rasters.Raster(rasters.read_tiff(data, share).image, True)
        raise
    check_size(*image.size, MAX_PHOTO_PIXELS if image.format in (*JPEGS, "HEIF") else MAX_PIXELS)
    if raster := _deep_colour(data, image, share):
        return raster
    pixels = image.width * image.height
    if image.format in JPEGS and (side := least_side or (pixels > MAX_PIXELS and min(image.size) // 2)):
        image.draft(None, (side, side))
    progressive = bool(image.info.get("progressive"))  # such a JPEG is held whole at any scale
    share.take(pixels if progressive else image.width * image.height)
    try:
        image.load()
    except OSError:
        if image.format in JPEGS and jpeg.lacks_only_its_end(data, progressive):
            return _load(data + jpeg.END_MARKER, least_side, share)
        raise
    return rasters.Raster(image, False)


def _deep_colour(data: bytes, image: ImageFile.ImageFile, share: Share) -> rasters.Raster | None:
    """Pillow keeps the first of several bands, and the top 8 bits of a colour. None where that loses nothing."""
    if getattr(image, "tag_v2", {}).get(ExifTags.Base.SamplesPerPixel, 1) >= 3 and len(image.getbands()) == 1:
        return rasters.Raster(rasters.read_tiff(data, share).image, True)
    if image.format in ("PNG", "TIFF") and image.mode.startswith("RGB") and ";16" in str(image.tile[0].args):
        with suppress(BadImageError, RuntimeError, ValueError):  # Pillow forgives more faults in a file
            raster = rasters.read_png(data, image, share) if image.format == "PNG" else rasters.read_tiff(data, share)
            return raster if raster.revised else None
    return None
