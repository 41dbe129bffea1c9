"""What a baseline, or a method in a user's project, is given.

Such a method is a module with `score(task)`, which returns logits (n, K) for `task.images`. A baseline that answers
each image alone may have `fit(task)` instead, which returns a function from unit images to logits: that needs less
memory.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from coldshot.methods.arrays import Floats, Indices, unit
from coldshot.methods.examples import Examples

Scorer = Callable[[Floats], Floats]


class LeftOutError(Exception):
    """A method cannot run on this dataset. Its text says why."""


@dataclass
class Task:
    """It holds no label that is scored. The arrays are the method's own, to change as it likes."""

    class_vectors: Floats  # (K, d), unit: those of zero_shot
    scale: float  # the model's logit is this times a cosine
    params: dict[str, Any]
    seed: int
    size: int  # the number of images
    _images: Callable[[], Floats]
    _prompts: Floats
    _examples: Callable[[], Examples | None]

    @cached_property
    def images(self) -> Floats:
        """(n, d), unit, in an order that tells nothing of their paths or labels."""
        return self._images()

    @cached_property
    def prompts(self) -> Floats:
        """(K, T, d), unit: each class in each template."""
        return unit(self._prompts)

    @cached_property
    def examples(self) -> Examples:
        """The shots, with their views and without detail. There may be none."""
        examples = self._examples() or Examples.of(self.class_vectors[:0, None], np.empty(0, np.intp))
        return examples.without_detail()

    @property
    def shots(self) -> Floats:
        """(m, d), unit."""
        return self.examples.plain

    @property
    def shot_labels(self) -> Indices:
        """(m,): each shot's row of `class_vectors`."""
        return self.examples.labels

    @property
    def used_shots(self) -> bool:
        return "examples" in vars(self)
