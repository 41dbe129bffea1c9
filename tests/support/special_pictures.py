"""Pictures that a plain conversion to RGB gets wrong."""

import io
import struct

import numpy as np
import tifffile
from PIL import Image, ImageCms, ImageDraw

from coldshot.sources.decode import decoding

SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()


def decoded(data):
    with decoding(data) as found:
        return found


def white_logo(fill="white", outline=None, width=1):
    image = Image.new("RGBA", (48, 48))
    ImageDraw.Draw(image).rectangle((8, 8, 30, 40), fill, outline, width)
    return image


def tiff(samples, nodata=None, metadata=None, orientation=None, **options):
    tags = [(42113, "s", 0, nodata, True), (42112, "s", 0, metadata, True), (274, "H", 1, orientation, True)]
    tifffile.imwrite(buffer := io.BytesIO(), samples, extratags=[tag for tag in tags if tag[3]], **options)
    return buffer.getvalue()


def swapped_profile():
    """A profile whose first channel is blue and whose last is red."""
    return SRGB.replace(b"rXYZ", b"----").replace(b"bXYZ", b"rXYZ").replace(b"----", b"bXYZ")


def grey_profile(gamma):
    curve = b"curv" + struct.pack(">4xIH2x", 1, round(gamma * 256))
    body = SRGB[4:16] + b"GRAY" + SRGB[20:128] + struct.pack(">I4sII", 1, b"kTRC", 144, len(curve)) + curve
    return struct.pack(">I", 4 + len(body)) + body


def full_range(seed=0, shape=(24, 32, 3)):
    """Bytes with enough at 0 and at 255 that stretching gives them back."""
    return np.random.default_rng(seed).integers(-20, 276, shape).clip(0, 255).astype(np.uint8)
