"""What a recommended method may learn from. Each method's module has a `fit(evidence)`, which gives a head."""

from collections.abc import Callable
from typing import NamedTuple

from coldshot.methods.arrays import Floats
from coldshot.methods.examples import Examples
from coldshot.methods.recommended.head import Seen
from coldshot.methods.recommended.unlabelled import Unlabelled


class Evidence(NamedTuple):
    classes: Floats  # (K, d): zero_shot's unit class vectors
    shots: Examples | None
    see: Callable[[Floats], Seen]  # applies zero_shot to image vectors
    unlabelled: Callable[[], Unlabelled]  # reads the images to label
    proportions: Floats | None  # (K,), if the user has declared them
