"""Bendou et al. 2025: kernel ridge regression on the text's errors."""

import numpy as np
from scipy.linalg import solve

from coldshot.methods.arrays import unit
from coldshot.methods.baselines.kernel import affinities, in_parts
from coldshot.methods.task import LeftOutError, Scorer, Task

# The paper's settings at 1 shot and at 16, between which they are interpolated on the log of the shots.
SHARPNESS, RIDGE, MOST_LOG_SHOTS = (3, 1.7), (0.05, 0.1), np.log(16)
MOST_SHOTS = 20_000  # the solve is cubic in them


def fit(task: Task) -> Scorer:
    examples, classes, scale = task.examples, task.class_vectors, task.scale
    if len(examples.labels) > MOST_SHOTS:
        raise LeftOutError(f"it takes at most {MOST_SHOTS:,} shots")
    shots, per_class = unit(examples.means), np.log(len(examples.labels) / len(set(examples.labels.tolist())))
    sharpness, ridge = (float(np.interp(per_class, (0, MOST_LOG_SHOTS), ends)) for ends in (SHARPNESS, RIDGE))
    errors = -shots @ classes.T
    errors[np.arange(len(shots)), examples.labels] += 1
    system = affinities(shots, shots, sharpness)
    system[np.diag_indices_from(system)] += ridge
    corrections = ridge * solve(system.T, errors, assume_a="pos", overwrite_a=True)
    return in_parts(lambda images: scale * (images @ classes.T + affinities(images, shots, sharpness) @ corrections))
