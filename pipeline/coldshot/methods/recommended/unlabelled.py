"""What the images to label tell before any of them has a class. Every fit on the same images shares it."""

import numpy as np

from coldshot.methods.arrays import TINY, Floats, Indices, softmax
from coldshot.methods.recommended.gaussians import Moments, between_classes, feature_scales
from coldshot.methods.recommended.head import Head, Seen
from coldshot.methods.recommended.reliability import odds_of
from coldshot.methods.recommended.strays import fit_fence

# The images to fit on. The head then serves any number, so time and memory stay linear.
SAMPLED_PER_CLASS, MOST_SCORES = 100, 2**26
BLOCK = 8192  # images, which one round of EM looks at
NEIGHBOURS = 7  # of an image, which are taken to be of its class
# They are sought among so many images for each class, so that a large folder's are not mere near copies.
SEARCHED_PER_CLASS, LEAST_SEARCHED, MOST_SEARCHED, MOST_ASKED = 100, 1024, 8192, 2048
IMAGES_PER_SHOT = 30.0  # so many images' neighbours tell as much of the covariance as one shot does
GUESSES_PER_SHOT = 10.0  # and so many guessed labels tell as much of the detail's worth
LEAST_IMAGES = 50  # fewer tell less of the classes than their chance likenesses mislead
HALF_TRUST = 3.0  # with this many other images in a typical image's class, the images count for half


def sample_size(classes: int) -> int:
    return min(max(BLOCK, SAMPLED_PER_CLASS * classes), MOST_SCORES // classes)


class Unlabelled:
    def __init__(self, seen: Seen, width: int) -> None:
        """`seen` holds the plain view, in an order that tells nothing. The first `width` features are the vector."""
        self.seen, (size, classes) = seen, seen.logits.shape
        count = -(-size // BLOCK)
        self.blocks = [seen.take(slice(size * n // count, size * (n + 1) // count)) for n in range(count)]
        self.heads: dict[bytes, Head] = {}  # `transductive`'s, by any declared proportions
        self.is_too_few = size < LEAST_IMAGES
        votes = np.bincount(seen.logits.argmax(axis=1))
        others = float(votes @ (votes - 1)) / size
        self.trust = others**2 / (others**2 + HALF_TRUST**2)

        some = seen.take(slice(int(np.clip(SEARCHED_PER_CLASS * classes, LEAST_SEARCHED, MOST_SEARCHED))))
        self.fence = fit_fence(some, width)
        centre, shares = some.features.mean(axis=0), softmax(some.logits)
        self.odds = odds_of(float((shares**2).sum()), len(shares))  # of zero_shot being wrong, by its own confidence
        centred = some.features - centre
        variances = np.einsum("nf,nf->f", centred, centred) / len(centred)
        between, spare = between_classes(shares.T @ centred, shares.sum(axis=0), variances)
        freedom = min(size, MOST_ASKED) / IMAGES_PER_SHOT
        moments = Moments(centre, variances, between, spare / GUESSES_PER_SHOT, centred[:0], freedom)
        nearest = _neighbours(centred * feature_scales([moments], width))
        apart = centred[: len(nearest)] - _mean_of(centred, nearest)
        shares -= shares.mean(axis=0)
        own = shares[: len(nearest)]
        # How far zero_shot gives neighbours the same class: the slope of their shares on an image's own.
        self.agreement = float(np.clip((own * _mean_of(shares, nearest)).sum() / ((own**2).sum() + TINY), 0, 1))
        self.moments = moments._replace(scatter=apart.T @ apart)


def _neighbours(points: Floats) -> Indices:
    """For each of the first points, the rows of its nearest by angle."""
    points = points / (np.linalg.norm(points, axis=1, keepdims=True) + TINY)
    distances, count = -points[:MOST_ASKED] @ points.T, int(np.clip(len(points) // 10, 1, NEIGHBOURS))
    np.fill_diagonal(distances, np.inf)
    return np.argpartition(distances, count - 1, axis=1)[:, :count]


def _mean_of(values: Floats, nearest: Indices) -> Floats:
    mean: Floats = sum((values[column] for column in nearest.T[1:]), values[nearest[:, 0]]) / np.float32(
        nearest.shape[1]
    )
    return mean
