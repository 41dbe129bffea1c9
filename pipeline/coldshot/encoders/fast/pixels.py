"""Pictures to bytes of the model's size. Mirroring and normalising are left to the device."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL.Image import Image

from coldshot.config.views import View
from coldshot.encoders.fast.blueprint import Preprocessing
from coldshot.encoders.perturb import MIRROR_AXES, perturb


class Pixels(NamedTuple):
    values: NDArray[np.uint8]  # (height, width, 3), shared by an image's raw and mirrored views
    mirror: str | None


def view_pixels(recipe: Preprocessing, image: Image, views: Sequence[str], sha256: str) -> list[Pixels]:
    raw = _fit(recipe, image)
    return [
        Pixels(raw, view if view in MIRROR_AXES else None)
        if view == View.RAW or view in MIRROR_AXES
        else Pixels(_fit(recipe, perturb(image, view, sha256)), None)
        for view in views
    ]


def _fit(recipe: Preprocessing, image: Image) -> NDArray[np.uint8]:
    """The same bytes as transformers' Pillow backend gives."""
    width, height = recipe.width, recipe.height
    if recipe.short_side:
        width, height = (int(recipe.short_side * side / min(image.size)) for side in image.size)
    left, top = (width - recipe.width) // 2, (height - recipe.height) // 2
    return np.asarray(image.resize((width, height), recipe.resample))[
        top : top + recipe.height, left : left + recipe.width
    ]
