"""Which images are most worth labelling: those that stand for the most others, as yet far from any labelled one."""

import heapq

import numpy as np

from coldshot.methods.arrays import TINY, Floats, softmax

AT_ONCE = 1024  # labelled images, to bound the memory
SURE_WEIGHT = 0.2  # what covering an image is worth when the classifier is sure of it; its doubt adds up to 1


def representatives(images: Floats, labelled: Floats, count: int, logits: Floats | None = None) -> list[int]:
    """Rows of the unit `images` (n, d), the most useful first, by greedy facility location.

    With the `logits` (n, K) of a classifier that has had shots, the images that it doubts count for more.
    """
    centre = images.mean(axis=0)

    def likeness(rows: Floats) -> Floats:
        rows, columns = ((v - centre) / (np.linalg.norm(v - centre, axis=1)[:, None] + TINY) for v in (rows, images))
        cosines: Floats = rows @ columns.T
        return np.sqrt(cosines.clip(0, out=cosines), out=cosines)

    alike, covered = likeness(images), np.zeros(len(images), np.float32)
    # An image stands for itself no better than for its nearest neighbour, or every outlier would be worth a label.
    np.fill_diagonal(alike, 0)
    np.fill_diagonal(alike, alike.max(axis=1))
    for start in range(0, len(labelled), AT_ONCE):
        covered = np.maximum(covered, likeness(labelled[start : start + AT_ONCE]).max(axis=0))

    weights = np.ones_like(covered) if logits is None else 1 + SURE_WEIGHT - softmax(logits).max(axis=1)

    def entry(row: int) -> tuple[float, int]:
        return -float((alike[row] - covered).clip(0) @ weights), row

    waiting, chosen = sorted(map(entry, range(len(images)))), list[int]()
    while waiting and len(chosen) < count:
        # Gains only fall, so an image whose fresh gain still leads is the best.
        fresh = entry(heapq.heappop(waiting)[1])
        if waiting and fresh > waiting[0]:
            heapq.heappush(waiting, fresh)
        else:
            chosen.append(fresh[1])
            covered = np.maximum(covered, alike[fresh[1]])
    return chosen
