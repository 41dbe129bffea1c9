"""Zhang et al. 2022, without training: the shots vote through a kernel. Leave-one-out error tunes it."""

import numpy as np

from coldshot.methods.arrays import Floats, unit
from coldshot.methods.baselines.kernel import AT_ONCE, affinities, in_parts
from coldshot.methods.task import Scorer, Task

# The values to try. The paper's come first, and win a tie.
SHARPNESSES, WEIGHTS = (5.5, 1.0, 3.0, 10.0), (1.0, 0.3, 3.0, 10.0, 30.0)


def fit(task: Task) -> Scorer:
    examples, classes, scale = task.examples, task.class_vectors, task.scale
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
    for sharpness in SHARPNESSES:
        kernel = affinities(shots[tried], shots, sharpness)
        kernel[np.arange(len(tried)), tried] = 0
        left_out = votes(kernel)
        left_out[np.arange(len(tried)), labels[tried]] *= sizes / np.maximum(sizes - 1, 1)
        for weight in WEIGHTS:
            errors[sharpness, weight] = (
                ((text + weight * left_out).argmax(axis=1) != labels[tried]) & (sizes > 1)
            ).sum()
    sharpness, weight = min(errors, key=errors.__getitem__)
    return in_parts(lambda images: scale * images @ classes.T + weight * votes(affinities(images, shots, sharpness)))
