"""The views of an image that get a vector each, and with `model.detail` a second row."""

from collections.abc import Collection, Sequence
from enum import StrEnum

DETAIL = " detail"  # ends the name of a view's second row. It is part of that row's key, as a view's name is


class View(StrEnum):
    """A value is part of its vectors' keys, so a changed recipe needs a new value."""

    RAW = "raw"  # the checkpoint's own preprocessing
    FLIPPED = "flipped"  # that, then mirrored left to right
    UPSIDE_DOWN = "upside_down"  # that, then mirrored top to bottom
    ROTATED = "rotated"  # a quarter turn anticlockwise, then the preprocessing
    CROPPED = "cropped"  # a tenth cut from each edge, then the preprocessing


def training_views(augmented: int) -> list[str]:
    """The raw view, and some random crops. A crop is drawn from its name and the image's content."""
    return [View.RAW, *(f"augmented {number}" for number in range(1, augmented + 1))]


def labelling_views(more: Collection[str]) -> list[str]:
    """The raw view and those asked for, in the one order in which they are stored."""
    return [view for view in View if view is View.RAW or view in more]


def with_detail(views: Sequence[str], wanted: bool = True) -> list[str]:
    """The names of all the rows of an image, in the order in which they are stored."""
    return [*views, *(view + DETAIL for view in views if wanted)]
