"""From a picture's own ICC profile to sRGB, which models were trained on."""

import io
from functools import lru_cache

import numpy as np
from PIL import Image, ImageCms

# A profile that moves no colour by more levels than this is sRGB under another name, or a plain gamma of 2.2.
SRGB_TOLERANCE = 10
MODES = {"RGB ": "RGB", "GRAY": "L", "CMYK": "CMYK"}  # Pillow's mode for a profile's colour space
PROFILES_KEPT = 16

Transform = ImageCms.ImageCmsTransform


def srgb_transform(image: Image.Image) -> Transform | None:
    """None if the colours are sRGB already. As in a viewer, a profile that is damaged or does not fit is ignored."""
    profile = image.info.get("icc_profile")
    transform = _transform(profile) if profile and isinstance(profile, bytes) else None
    mode = "RGB" if image.mode in ("P", "PA") else image.mode if image.mode == "CMYK" else Image.getmodebase(image.mode)
    return transform if transform and transform.input_mode == mode and image.mode != "LAB" else None


def to_srgb(image: Image.Image, transform: Transform) -> Image.Image:
    """Of an opaque picture, which may be changed in place."""
    if image.mode != transform.input_mode:
        image = image.convert(transform.input_mode)
    return transform.apply_in_place(image) if image.mode == "RGB" else transform.apply(image)


@lru_cache(PROFILES_KEPT)
def _transform(profile: bytes) -> Transform | None:
    try:
        source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        mode = MODES[source.profile.xcolor_space]
        transform = ImageCms.buildTransform(source, ImageCms.createProfile("sRGB"), mode, "RGB")
    except OSError, KeyError, ValueError, ImageCms.PyCMSError:
        return None
    cube = np.stack(np.meshgrid(*[np.arange(0, 256, 17, dtype=np.uint8)] * 3), axis=-1).reshape(64, 64, 3)
    chart = Image.fromarray(cube).convert(mode)
    moved = np.asarray(transform.apply(chart), np.int16) - np.asarray(chart.convert("RGB"))
    return transform if np.abs(moved).max() > SRGB_TOLERANCE else None
