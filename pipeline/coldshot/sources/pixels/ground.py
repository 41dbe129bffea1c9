"""What lies behind a transparent picture, and whether anything is to be seen on it."""

from typing import Any

import numpy as np
from PIL import Image

WHITE, GREY, BLACK = (255, 255, 255), (128, 128, 128), (0, 0, 0)
PALE_FROM, DARK_TO = 216, 64  # a colour with all its channels beyond these is lost on white, or on black
# White is no ground for a picture that is pale in this share of both its area and its outline. The area alone would
# count a drawing whose dark lines hold its white in, and the outline alone a cut-out with a white fringe.
MOST_PALE = 0.2
MOST_DARK = 0.05  # with more, neither is black
SAMPLE_SIDE = 512

BLANK_LEVELS = 3  # lossy formats leave this much noise on one flat colour
MODEL_SIDE = 224  # what is too small to show at about this size is nothing to a model


def flatten(image: Image.Image) -> tuple[Image.Image, bool]:
    """The picture in RGB on white or, if that would hide it, on black or grey; and whether it would."""
    image = image if image.mode == "RGBA" else image.convert("RGBA")
    ground = _ground(image)
    flat = Image.new("RGB", image.size, ground)
    flat.paste(image, mask=image)
    return flat, ground != WHITE


def _ground(image: Image.Image) -> tuple[int, int, int]:
    size = min(image.width, SAMPLE_SIDE), min(image.height, SAMPLE_SIDE)
    red, green, blue, alpha = map(np.asarray, image.resize(size, Image.Resampling.NEAREST).split())
    shape = alpha > alpha.max() // 2
    padded = np.pad(shape, 1, "edge")
    outline = shape & ~(padded[:-2, 1:-1] & padded[2:, 1:-1] & padded[1:-1, :-2] & padded[1:-1, 2:])
    pale = np.minimum(np.minimum(red, green), blue) >= PALE_FROM
    if not outline.any() or min(pale[shape].mean(), pale[outline].mean()) <= MOST_PALE:
        return WHITE
    dark = np.maximum(np.maximum(red, green), blue) <= DARK_TO
    return GREY if dark[shape].mean() > MOST_DARK else BLACK


def is_blank(image: Image.Image) -> bool:
    """Whether an RGB picture is one flat colour."""
    if _spread(image.resize((4, 4), Image.Resampling.NEAREST)) > 16 * BLANK_LEVELS:  # this settles nearly every photo
        return False
    return (
        _spread(image.reduce((max(1, image.width // MODEL_SIDE), max(1, image.height // MODEL_SIDE)))) <= BLANK_LEVELS
    )


def _spread(image: Image.Image) -> float:
    extremes: Any = image.getextrema()
    return float(max(high - low for low, high in extremes))
