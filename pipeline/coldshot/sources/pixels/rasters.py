"""What Pillow refuses, or cuts to 8 bits or to one band: TIFFs of floats or many bands, and colour in 16 bits."""

import io
import math
from contextlib import suppress
from typing import Any, NamedTuple
from xml.etree import ElementTree

import numpy as np
from PIL import ExifTags, Image

from coldshot.errors import BadImageError
from coldshot.sources.pixels.levels import Samples, to_bytes
from coldshot.sources.pixels.limits import Share, check_size

MAX_RASTER_BYTES = 2**31
GDAL_METADATA, GDAL_NODATA = 42112, 42113  # TIFF tags
WHITE_IS_ZERO, BLACK_IS_ZERO, RGB = 0, 1, 2  # values of the TIFF tag PhotometricInterpretation
COLOURS = ("red", "green", "blue")


class Raster(NamedTuple):
    """`revised` tells whether the pixels differ from those of Pillow and a plain scaling to 8 bits."""

    image: Image.Image
    revised: bool


def is_tiff(data: bytes) -> bool:
    return data[:4] in (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")  # the last two are BigTIFF


def of_deep_grey(image: Image.Image) -> Raster:
    """From a loaded image in one of Pillow's modes I and F, which `convert` would clip."""
    samples, tags = np.asarray(image), getattr(image, "tag_v2", {})
    alpha = samples != image.info["transparency"] if "transparency" in image.info else None
    raster = _raster(samples, alpha, tags.get(GDAL_NODATA), tags.get(ExifTags.Base.PhotometricInterpretation))
    raster.image.info["icc_profile"] = image.info.get("icc_profile")
    return raster


def read_png(data: bytes, header: Image.Image, share: Share) -> Raster:
    """A PNG with several samples of 16 bits a pixel, of which the last is alpha if their number is even."""
    from imagecodecs import png_decode  # slow to import, and seldom needed

    share.take(3 * header.width * header.height)
    samples = png_decode(data)
    has_alpha = samples.shape[2] % 2 == 0
    raster = _raster(samples[..., :-1], samples[..., -1]) if has_alpha else _raster(samples)
    raster.image.info = {key: value for key, value in header.info.items() if key != "transparency"}
    return raster


def read_tiff(data: bytes, share: Share) -> Raster:
    """The first page. Of many bands, those that the file calls red, green and blue, or else the first three."""
    from tifffile import EXTRASAMPLE, TiffFile  # slow to import, and seldom needed

    with TiffFile(io.BytesIO(data)) as file:
        page = file.pages.first
        _check_page(page, len(data))
        share.take(page.nbytes // 2)  # a pixel's share is 4 bytes, and the chosen bands are copied
        # The axes are: bands stored apart, depth, height, width, and bands stored together.
        stored = page.asarray(squeeze=False, maxworkers=1)[:, 0]
        samples = stored[0] if len(stored) == 1 else np.moveaxis(stored[..., 0], 0, -1)
        extras = enumerate(page.extrasamples, samples.shape[2] - len(page.extrasamples))
        alphas = [band for band, kind in extras if kind != EXTRASAMPLE.UNSPECIFIED]
        bands = [band for band in range(samples.shape[2]) if band not in alphas]
        shown = _named_bands(page.tags.valueof(GDAL_METADATA)) or bands[: 3 if len(bands) >= 3 else 1]
        alpha = samples[..., alphas[0]] if alphas else None
        raster = _raster(samples[..., shown], alpha, page.tags.valueof(GDAL_NODATA), page.photometric)
        raster.image.info["icc_profile"] = page.iccprofile
        raster.image.getexif()[ExifTags.Base.Orientation] = int(page.tags.valueof(ExifTags.Base.Orientation, 1))
        return raster


def _check_page(page: Any, file_bytes: int) -> None:
    check_size(page.imagewidth, page.imagelength)
    what = f"a TIFF of {page.samplesperpixel} bands of {page.dtype}"
    if page.dtype is None or page.dtype.kind not in "buif" or page.photometric > RGB:
        raise BadImageError(f"{what}, in the colour space {getattr(page.photometric, 'name', page.photometric)}")
    if max(page.size, math.prod(page.chunks)) * page.dtype.itemsize > MAX_RASTER_BYTES:
        raise BadImageError(f"{what} that unpacks to more than {MAX_RASTER_BYTES >> 30} GB")
    # tifffile would fill the parts that are not there with zeros.
    ends = [start + size for start, size in zip(page.dataoffsets, page.databytecounts, strict=True)]
    if len(ends) < math.prod(page.chunked) or max(ends) > file_bytes:
        raise BadImageError("does not decode: image file is truncated")


def _named_bands(metadata: str | None) -> list[int] | None:
    """GDAL writes <Item name="COLORINTERP" sample="2">Red</Item>, and a band's description likewise."""
    with suppress(ElementTree.ParseError, KeyError, ValueError):
        items = ElementTree.fromstring(metadata or "").iterfind("Item[@sample]")
        named = {(item.text or "").strip().lower(): int(item.attrib["sample"]) for item in items}
        return [named[colour] for colour in COLOURS]
    return None


def _raster(
    samples: Samples, alpha: Samples | None = None, nodata: str | None = None, photometric: int | None = None
) -> Raster:
    shown, rescaled = to_bytes(samples, _number(nodata))
    if inverted := photometric == WHITE_IS_ZERO:
        shown = 255 - shown
    image = Image.fromarray(shown[..., 0] if shown.shape[2:] == (1,) else shown)
    if alpha is not None:  # its greatest value is opaque, however many bits are in use
        opacity = np.nan_to_num(alpha.astype(np.float32), copy=False).clip(0)
        image.putalpha(Image.fromarray(np.rint(opacity * (255 / (opacity.max() or 1))).astype(np.uint8)))
    return Raster(image, rescaled or inverted)


def _number(text: str | None) -> float | None:
    with suppress(ValueError):
        return float(str(text).strip("\0"))
    return None
