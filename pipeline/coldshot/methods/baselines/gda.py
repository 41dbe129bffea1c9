"""Published few-shot methods to compare with. Each returns a function from unit images (n, d) to logits (n, K).

`classes` (K, d) are unit text vectors, and `scale` is the model's. Where a paper tunes on a validation set, the shots
alone decide here.
"""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray

from coldshot.methods.arrays import Floats, log_sum, softmax, unit
from coldshot.methods.recommended.few_shot import Examples
from coldshot.methods.recommended.head import TINY, discriminant

Scorer = Callable[[Floats], Floats]

FOLDS = 4
AT_ONCE = 2048


def gda(examples: Examples, classes: Floats, scale: float) -> Scorer:
    """Wang et al. 2024. The weight of the Gaussian term is cross-validated, with 0 among the choices."""
    choices = np.array([0, 0.001, 0.01, 0.1, 1, 10, 100], np.float32)
    losses = np.zeros(len(choices))
    for held in _folds(examples):
        kept = examples._replace(means=examples.means[~held], labels=examples.labels[~held])
        (weights, bias), images = _gaussians(kept, len(classes)), examples.plain[held]
        text, term = scale * images @ classes.T, images @ weights.T + bias
        losses += [((text + choice * term).argmax(axis=1) != examples.labels[held]).sum() for choice in choices]
    weights, bias = _gaussians(examples, len(classes))
    weight = choices[losses.argmin()]
    return lambda images: images @ (scale * classes + weight * weights).T + weight * bias


def _gaussians(examples: Examples, count: int) -> tuple[Floats, Floats]:
    sums, counts = examples.class_sums(count)
    # A class without shots sits at the mean of them all.
    means = np.where(counts[:, None] > 0, sums / np.maximum(counts, 1)[:, None], examples.means.mean(axis=0))
    within = examples.means - means[examples.labels]
    scatter, width = within.T @ within, means.shape[1]
    ridge = float(scatter.trace()) / max(1, len(within) - 1) + TINY
    return discriminant(means, (scatter + ridge * np.eye(width, dtype=np.float32)) / width, np.zeros_like(means[0]))


def _folds(examples: Examples) -> Iterator[NDArray[np.bool_]]:
    """Which images each fold holds out. A class's only image stays in."""
    order = np.argsort(examples.labels, kind="stable")
    ranks = np.empty_like(order)
    ranks[order] = np.arange(len(order)) - np.searchsorted(examples.labels[order], examples.labels[order])
    spare = np.bincount(examples.labels)[examples.labels] > 1
    return (held for fold in range(FOLDS) if (held := spare & (ranks % FOLDS == fold)).any())


def proker(examples: Examples, classes: Floats, scale: float) -> Scorer:
    """Bendou et al. 2025: kernel ridge regression on the text's errors. Its settings go from 1 shot's to 16 shots'."""
    from scipy.linalg import solve

    shots, per_class = unit(examples.means), np.log(len(examples.labels) / len(set(examples.labels.tolist())))
    sharpness, ridge = (float(np.interp(per_class, (0, np.log(16)), ends)) for ends in ((3, 1.7), (0.05, 0.1)))
    errors = -shots @ classes.T
    errors[np.arange(len(shots)), examples.labels] += 1
    system = _kernel(shots, shots, sharpness)
    system[np.diag_indices_from(system)] += ridge
    corrections = ridge * solve(system.T, errors, assume_a="pos", overwrite_a=True)
    return _in_parts(lambda images: scale * (images @ classes.T + _kernel(images, shots, sharpness) @ corrections))


def tip_adapter(examples: Examples, classes: Floats, scale: float) -> Scorer:
    """Zhang et al. 2022, without training: the shots vote through a kernel. Leave-one-out error tunes it."""
    order = np.argsort(examples.labels, kind="stable")
    shots, labels = unit(examples.means[order]), examples.labels[order]
    taught, starts = np.unique(labels, return_index=True)

    def votes(kernel: Floats) -> Floats:
        total = np.zeros((len(kernel), len(classes)), np.float32)
        total[:, taught] = np.add.reduceat(kernel, starts, axis=1)
        return total

    tried = np.arange(0, len(shots), -(-len(shots) // AT_ONCE))
    sizes = np.bincount(labels)[labels[tried]]
    text, errors = scale * shots[tried] @ classes.T, {}
    for sharpness in (5.5, 1.0, 3.0, 10.0):  # the paper's values come first, and win a tie
        kernel = _kernel(shots[tried], shots, sharpness)
        kernel[np.arange(len(tried)), tried] = 0
        left_out = votes(kernel)
        left_out[np.arange(len(tried)), labels[tried]] *= sizes / np.maximum(sizes - 1, 1)
        for weight in (1.0, 0.3, 3.0, 10.0, 30.0):
            errors[sharpness, weight] = (
                ((text + weight * left_out).argmax(axis=1) != labels[tried]) & (sizes > 1)
            ).sum()
    sharpness, weight = min(errors, key=errors.__getitem__)
    return _in_parts(lambda images: scale * images @ classes.T + weight * votes(_kernel(images, shots, sharpness)))


def linear_probe(examples: Examples, classes: Floats, scale: float) -> Scorer:
    """Logistic regression with a weak L2 penalty, by L-BFGS. It has no text, so no class without shots."""
    from scipy.optimize import minimize

    centre = examples.means.mean(axis=0)
    spread = float(np.linalg.norm(examples.means - centre, axis=1).mean()) + TINY
    shots, answers = (examples.means - centre) / spread, (np.arange(len(examples.labels)), examples.labels)
    absent = np.where(np.bincount(examples.labels, minlength=len(classes)) > 0, 0, -1e4).astype(np.float32)

    def loss(flat: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        logits = shots @ flat.astype(np.float32).reshape(classes.shape).T + absent
        slopes = softmax(logits)
        slopes[answers] -= 1
        return (log_sum(logits) - logits[answers]).sum() + 0.005 * flat @ flat, (slopes.T @ shots).ravel() + 0.01 * flat

    found = minimize(loss, np.zeros(classes.size), jac=True, method="L-BFGS-B", options={"maxiter": 100}).x
    weights = found.astype(np.float32).reshape(classes.shape) / spread
    return lambda images: (images - centre) @ weights.T + absent


def _kernel(left: Floats, right: Floats, sharpness: float) -> Floats:
    kernel: Floats = left @ right.T
    kernel -= 1
    kernel *= sharpness
    return np.exp(kernel, out=kernel)


def _in_parts(score: Scorer) -> Scorer:
    return lambda images: np.concatenate([score(images[at : at + AT_ONCE]) for at in range(0, len(images), AT_ONCE)])


WITH_SHOTS = {"gda": gda, "proker": proker, "tip_adapter": tip_adapter, "linear_probe": linear_probe}
