"""Zero-shot classifiers from sentences: CLIP-GPT (Maniparambil et al. 2023) and DCLIP (Menon and Vondrick 2023)."""

import numpy as np

from coldshot.methods.arrays import Floats, Indices, unit


def sentence_ensemble(sentences: Floats, members: Indices, fallback: Floats, renormalise: bool = False) -> Floats:
    """Class vectors (K, d): the mean of each class's unit sentence vectors, so that a score is their mean cosine.

    `members` (K, M) holds each class's rows of `sentences` (m, d), then -1. A class with none takes its row of
    `fallback` (K, d), cut to the others' mean length: a mean of unlike sentences is short, and a longer vector wins.
    """
    total, counts = np.zeros_like(fallback), (members >= 0).sum(axis=1, keepdims=True, dtype=np.float32)
    for rows in members.T:
        total[rows >= 0] += unit(sentences[rows[rows >= 0]])
    classes: Floats = total / counts.clip(1)
    described = counts[:, 0] > 0
    classes[~described] = unit(fallback[~described]) * np.linalg.norm(classes[described], axis=1).mean()
    return unit(classes) if renormalise else classes
