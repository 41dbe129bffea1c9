"""The kernel that ProKeR and Tip-Adapter share."""

import numpy as np

from coldshot.methods.arrays import Floats
from coldshot.methods.task import Scorer

AT_ONCE = 2048  # images, since each has a kernel value for every shot


def affinities(left: Floats, right: Floats, sharpness: float) -> Floats:
    """exp(-sharpness (1 - cosine)), between two sets of unit vectors."""
    kernel: Floats = left @ right.T
    kernel -= 1
    kernel *= sharpness
    return np.exp(kernel, out=kernel)


def in_parts(score: Scorer) -> Scorer:
    return lambda images: np.concatenate([score(images[at : at + AT_ONCE]) for at in range(0, len(images), AT_ONCE)])
