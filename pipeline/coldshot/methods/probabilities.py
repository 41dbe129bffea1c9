"""Sums of exponentials over the last axis. SciPy's take several times as long on float32."""

import numpy as np

from coldshot.methods.zero_shot import Floats


def log_sum(logits: Floats) -> Floats:
    top = logits.max(axis=-1)
    total: Floats = top + np.log(np.exp(logits - top[..., None]).sum(axis=-1))
    return total


def softmax(logits: Floats) -> Floats:
    weights: Floats = np.exp(logits - logits.max(axis=-1, keepdims=True))
    weights /= weights.sum(axis=-1, keepdims=True)
    weights[weights < 1e-20] = 0  # products of numbers near the end of fp32's range are many times slower
    return weights
