"""Each view, as a change to the picture."""

import hashlib
import math

from PIL.Image import Image, Transpose

from coldshot.config.views import View

# A mirror follows the preprocessing where it can, since the model's crop may be off centre. These are its axes.
MIRROR_AXES: dict[str, int] = {View.FLIPPED: -1, View.UPSIDE_DOWN: -2}
TURNS: dict[str, Transpose] = {
    View.FLIPPED: Transpose.FLIP_LEFT_RIGHT,
    View.UPSIDE_DOWN: Transpose.FLIP_TOP_BOTTOM,
    View.ROTATED: Transpose.ROTATE_90,
}
LEAST_AREA, MOST_STRETCH = 0.4, 4 / 3


def perturb(image: Image, view: str, sha256: str) -> Image:
    if view in TURNS:
        return image.transpose(TURNS[view])
    if view == View.CROPPED:
        left, top = image.width // 10, image.height // 10
        return image.crop((left, top, image.width - left, image.height - top))
    return _augment(image, f"{view} {sha256}")


def _augment(image: Image, seed: str) -> Image:
    """A random crop, mirrored half of the time. The draws are a hash's bytes, which no library's version changes."""
    area, stretch, across, down, mirror = (byte / 255 for byte in hashlib.sha256(seed.encode()).digest()[:5])
    area, stretch = LEAST_AREA + (1 - LEAST_AREA) * area, MOST_STRETCH ** (2 * stretch - 1)
    width = math.ceil(image.width * min(1, math.sqrt(area * stretch)))
    height = math.ceil(image.height * min(1, math.sqrt(area / stretch)))
    left, top = round(across * (image.width - width)), round(down * (image.height - height))
    crop = image.crop((left, top, left + width, top + height))
    return crop.transpose(Transpose.FLIP_LEFT_RIGHT) if mirror < 0.5 else crop
