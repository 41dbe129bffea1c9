"""Which labels are likely to be wrong: each is judged by the text, and by a classifier fitted on the other folds.

An image's class has the probabilities p = softmax(a text + b likelihood + log size), where the likelihood is that of
Gaussian classes with one covariance. A label is right with the chance 1 - e, and else any of the other K - 1 classes.
So the label y has the probability (1 - e) p_y + e (1 - p_y) / (K - 1), and the second term's share of that is the
chance that it is wrong. a, b and e are those that make the labels likeliest. A second round then learns from each
label only as far as the first round believed it.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.sparse import csr_array
from scipy.special import expit

from coldshot.methods.arrays import TINY, Floats, Indices, log_sum, softmax

FOLDS, ROUNDS = 5, 2
PRIOR_IMAGES = 1.0  # made-up images at the centre, in each class's mean
PRIOR_WRONG, PRIOR_RIGHT = 0.5, 20.0  # made-up labels that start the count of errors
SPREAD = 3.0  # of a prior on the size of each part of the logits, which would grow unbounded if no label were wrong
MOST_WRONG = 0.45  # past half, the wrong labels could pass for the right ones
SCORES_AT_ONCE, SCORES_TO_WEIGH = 2**23, 2**21  # a, b and e are fitted on a part, which keeps them quick


class Verdicts(NamedTuple):
    """For each label (n,)."""

    log_odds: NDArray[np.float64]  # of its being wrong
    best: Indices  # the likeliest class, by the other labels and the text
    confidence: Floats  # its probability


def judge(images: Floats, detail: Floats | None, labels: Indices, numbers: Indices, texts: Floats) -> Verdicts:
    """From unit `images` (n, d), any `detail`, and the weights (K, d) that give the text's logits, for K > 1.

    `numbers` (n,) number the images in an order that owes nothing to labels. Copies share a number, and so a fold.
    """
    features = np.concatenate([standardised(part) for part in (images, detail) if part is not None], axis=1)
    folds = [rows for fold in range(FOLDS) if len(rows := np.flatnonzero(numbers % FOLDS == fold))]
    sizes = np.log(np.bincount(labels, minlength=len(texts)) + PRIOR_IMAGES).astype(np.float32)
    weighed, trust = numbers < max(FOLDS, SCORES_TO_WEIGH // len(texts)), np.ones(len(labels), np.float32)
    verdicts = Verdicts(np.zeros(len(labels)), np.zeros_like(labels), np.zeros_like(trust))
    for round_left in reversed(range(ROUNDS)):
        fits = list(zip(folds, _held_out_fits(features, labels, trust, folds, len(texts)), strict=True))
        parts = [(rows[weighed[rows]], fit) for rows, fit in fits]
        part = np.concatenate([rows for rows, _ in parts])
        likelihoods = np.concatenate([features[rows] @ weights.T + bias for rows, (weights, bias) in parts])
        a, b, rate = _weigh(np.stack([images[part] @ texts.T, likelihoods]), sizes, labels[part])
        for fold, (weights, bias) in fits:
            for rows in np.array_split(fold, 1 + len(fold) * len(texts) // SCORES_AT_ONCE):
                logits = images[rows] @ (a * texts).T + features[rows] @ (b * weights).T + (b * bias + sizes)
                if not round_left:
                    verdicts.best[rows], verdicts.confidence[rows] = logits.argmax(axis=1), softmax(logits).max(axis=1)
                verdicts.log_odds[rows] = _against(logits, labels[rows]) + np.log(rate / (1 - rate) / (len(texts) - 1))
        trust = expit(-verdicts.log_odds).astype(np.float32)
    return verdicts


def standardised(vectors: Floats) -> Floats:
    """Centred, at a total variance of 1."""
    centred: Floats = vectors - vectors.mean(axis=0)
    centred /= np.float32((float(np.vdot(centred, centred)) / len(centred)) ** 0.5 + TINY)
    return centred


def _held_out_fits(
    features: Floats, labels: Indices, trust: Floats, folds: list[Indices], count: int
) -> Iterator[tuple[Floats, Floats]]:
    """For each fold, the weights (K, f) and bias of the likelihoods, from the others. Labels count by `trust`."""

    def moments(rows: Indices) -> tuple[Floats, Floats, Floats]:
        members = csr_array((trust[rows], (labels[rows], np.arange(len(rows)))), (count, len(rows)))
        scaled = features[rows] * np.sqrt(trust[rows, None])
        return members.sum(axis=1), members @ features[rows], scaled.T @ scaled

    by_fold, width = [moments(rows) for rows in folds], features.shape[1]
    totals = [sum(parts) for parts in zip(*by_fold, strict=True)]
    for own in by_fold:
        counts, sums, squares = (total - part for total, part in zip(totals, own, strict=True))
        means, size = sums / (counts + PRIOR_IMAGES)[:, None], float(counts.sum()) + PRIOR_IMAGES
        covariance = (squares - means.T @ sums) / size
        # The fewer the images beside the features, the rounder the covariance is taken to be.
        shrinkage = (width / size) ** 0.5
        covariance[np.diag_indices(width)] += shrinkage * (covariance.trace() + 1 / size) / width
        weights = np.linalg.solve(covariance, means.T).T
        yield weights, -(weights * means).sum(axis=1, dtype=np.float32) / np.float32(2)


def _against(logits: Floats, labels: Indices) -> Floats:
    """log((1 - p_y) / p_y), which keeps its order where p_y rounds to 0. It overwrites the logits."""
    own = logits[places := (np.arange(len(labels)), labels)]
    logits[places] = -np.inf
    odds: Floats = log_sum(logits) - own
    return odds


def _weigh(parts: Floats, sizes: Floats, labels: Indices) -> tuple[float, float, float]:
    """a, b and e, from the text's logits and the likelihoods (2, n, K)."""
    count, places = parts.shape[2], (np.arange(len(labels)), labels)
    parts = parts - parts.mean(axis=2, keepdims=True)
    scales = parts.std(axis=(1, 2)) + np.float32(TINY)
    parts /= scales[:, None, None]

    def loss(point: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        weights, rate = point[:2], point[2]
        shares = softmax(np.tensordot(weights.astype(np.float32), parts, 1) + sizes)
        own = shares[places].astype(np.float64)
        chance = (1 - rate) * own + rate * (1 - own) / (count - 1)
        leads = parts[:, *places] - np.einsum("pnk,nk->pn", parts, shares)
        by_weights = leads @ ((1 - rate - rate / (count - 1)) * own / chance) - weights / SPREAD**2
        by_rate = (((1 - own) / (count - 1) - own) / chance).sum() + PRIOR_WRONG / rate - PRIOR_RIGHT / (1 - rate)
        prior = PRIOR_WRONG * np.log(rate) + PRIOR_RIGHT * np.log1p(-rate) - weights @ weights / (2 * SPREAD**2)
        return -(np.log(chance).sum() + prior) / len(labels), -np.append(by_weights, by_rate) / len(labels)

    bounds = [(0, None), (0, None), (1e-6, MOST_WRONG)]
    a, b, rate = minimize(loss, (1, 1, 0.05), jac=True, method="L-BFGS-B", bounds=bounds).x
    return float(a / scales[0]), float(b / scales[1]), float(rate)
