"""Which images are unlike the rest of a folder. One far from every class may still be much nearer to one of them."""

import numpy as np
from numpy.typing import NDArray

from coldshot.methods.arrays import TINY, Floats
from coldshot.methods.recommended.head import Seen

DEVIATIONS = 3.5  # under the median: Iglewicz and Hoaglin's rule for an outlier
NORMAL_MAD = 0.6745  # a normal distribution's median absolute deviation


def fit_fence(seen: Seen, width: int) -> Floats:
    """A line (d + 2,) over an image's vector, its best logit, and 1, which is negative for a likely stray.

    A stray fits its best text badly, and lies far from the folder's centre. Either alone misses some kinds.
    """
    vectors, best = seen.features[:, :width], seen.logits.max(axis=1)
    centre = vectors.mean(axis=0)
    line = np.append(centre / _spread(vectors @ centre), 1 / _spread(best))
    fits = vectors @ line[:-1] + best * line[-1]
    return np.append(line, DEVIATIONS * _spread(fits) - np.median(fits)).astype(np.float32)


def is_outside(fence: Floats, seen: Seen) -> NDArray[np.bool_]:
    weights, by_logit, bias = fence[:-2], fence[-2], fence[-1]
    return np.asarray(seen.features[:, : len(weights)] @ weights + by_logit * seen.logits.max(axis=1) + bias < 0)


def _spread(values: NDArray[np.floating]) -> float:
    """A standard deviation that the strays do not move. Where most images are copies of one, the plain one."""
    return max(float(np.median(abs(values - np.median(values)))) / NORMAL_MAD, float(values.std()) / 4, TINY**0.5)
