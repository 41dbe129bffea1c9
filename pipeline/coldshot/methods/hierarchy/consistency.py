"""Confidence by self-consistency: Algorithm 1 of Hierarchy-CLIP (Ge et al. 2023)."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from coldshot.methods.arrays import Floats, Indices, unit
from coldshot.methods.ties import first_twins


def template_sets(bare: Indices, templates: Indices, count: int | None) -> list[Indices]:
    """The ensembles that must agree, as rows of `bare` (1, K) and `templates` (T, K).

    These are `count` runs of neighbouring templates, or without a count the authors' four: the bare name,
    every template, the first half and the second half. There are fewer if the templates run out.
    """
    parts = min(count or 2, len(templates))
    sets = np.split(templates, [len(templates) * part // parts for part in range(1, parts)])
    return sets if count else [bare, templates, *sets]


def votes(images: Floats, classifiers: Iterable[Floats]) -> NDArray[np.int32]:
    """(n, L): the best class of each image (n, d) under each of L classifiers (K, d)."""
    images = unit(images)
    best = [first_twins(classes)[(images @ classes.T).argmax(axis=1)] for classes in classifiers]
    return np.stack(best, axis=1, dtype=np.int32)


def disagree(choices: NDArray[np.integer]) -> NDArray[np.bool_]:
    """Whether each row of (n, L) holds more than one class."""
    return np.asarray((choices != choices[:, :1]).any(axis=1))


def union(flags: Sequence[NDArray[np.bool_]]) -> NDArray[np.bool_]:
    return np.asarray(np.logical_or.reduce(flags))


def agreement(choices: NDArray[np.integer], predictions: NDArray[np.integer]) -> NDArray[np.float64]:
    """The continuous score: the share of single templates (n, T) that chose the predicted class (n,)."""
    return np.asarray((choices == predictions[:, None]).mean(axis=1))
