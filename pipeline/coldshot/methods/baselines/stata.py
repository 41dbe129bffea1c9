"""StatA (Zanella et al. 2025), a transductive baseline: diagonal Gaussians anchored to the text, on a graph."""

import numpy as np
from scipy.sparse import csr_array

from coldshot.methods.arrays import TINY, Floats, softmax, unit
from coldshot.methods.ranking import best_classes
from coldshot.methods.task import LeftOutError, Task
from coldshot.methods.ties import first_twins, level

# The authors' settings.
NEIGHBOURS = 3
ROUNDS, INNER_ROUNDS = 10, 5
TEMPERATURE = 50  # of the log-likelihoods

AT_ONCE = 1024  # images, while the graph is built
MOST_IMAGES, MOST_SCORES = 100_000, 100_000_000  # the graph takes quadratic time, and every score is held at once


def score(task: Task) -> Floats:
    if task.size > (most := min(MOST_IMAGES, MOST_SCORES // len(task.class_vectors))):
        raise LeftOutError(f"it takes at most {most:,} images with this many classes")
    return stata(task.images, task.class_vectors, task.scale)


def stata(images: Floats, classes: Floats, scale: float) -> Floats:
    """Logits (n, K) for unit images (n, d), all taken together."""
    text = logits = scale * images @ classes.T
    shares, squares, graph = softmax(text), images**2, _graph(images)
    counts, twins = shares.sum(axis=0), first_twins(classes)
    anchor = (squares.sum(axis=0) - 2 * (shares.T @ images * classes).sum(axis=0) + counts @ classes**2) / len(images)
    means, variances = classes, np.broadcast_to(anchor, classes.shape)
    for _ in range(ROUNDS):
        precisions = 1 / np.maximum(variances, TINY)
        constants = (means**2 * precisions - np.log(precisions)).sum(axis=1)
        fixed = text + (images @ (means * precisions).T - (squares @ precisions.T + constants) / 2) / TEMPERATURE
        for _ in range(INNER_ROUNDS):
            logits = level(fixed + graph @ shares / (2 * NEIGHBOURS), twins)
            shares = softmax(logits)
        sizes = np.bincount(logits.argmax(axis=1), minlength=len(classes)).astype(np.float32)[:, None]
        trust, counts = sizes / (sizes + 1), shares.sum(axis=0)[:, None] + TINY
        first, second = shares.T @ images / counts, shares.T @ squares / counts
        means = unit(trust * unit(np.add(first, TINY, dtype=np.float32)) + (1 - trust) * classes)
        variances = trust * (second - 2 * first * means + means**2) + (1 - trust) * (anchor + (classes - means) ** 2)
    return logits


def _graph(images: Floats) -> csr_array:
    """W + W^T, where W holds each image's cosines to its nearest others."""
    count = min(NEIGHBOURS, len(images) - 1)
    columns, values = [], []
    for start in range(0, len(images), AT_ONCE):
        cosines = images[start : start + AT_ONCE] @ images.T
        np.fill_diagonal(cosines[:, start:], -np.inf)
        columns.append(best_classes(cosines, count))
        values.append(np.take_along_axis(cosines, columns[-1], axis=1))
    places = np.arange(len(images)).repeat(count), np.concatenate(columns).ravel()
    graph = csr_array((np.concatenate(values).ravel(), places), shape=(len(images),) * 2)
    return graph + graph.T
