"""`few_shot`: Gaussian classes anchored to the text, which count for more the more often the text is wrong."""

import numpy as np

from coldshot.methods.arrays import TINY, Floats, softmax
from coldshot.methods.examples import Examples
from coldshot.methods.recommended.evidence import Evidence
from coldshot.methods.recommended.head import WIDTH, Head, discriminant, round_shape, text_anchors
from coldshot.methods.ties import first_twins

TEXT_SHOTS = 3.0  # how many images a class's text is worth, in its mean
VIEW_WEIGHT = 0.5  # of a view in the covariance, beside an image: views of one image differ in fewer ways
VIEWS_PER_IMAGE = 3  # so many views count as one image, when judging how far the covariance can be trusted
PRIOR_WRONG, PRIOR_RIGHT = 0.2, 1.0  # made-up answers that start the count of zero_shot's errors
MOST_ODDS = 5.0  # of zero_shot being wrong; past this the text hardly counts already
WEIGHT = 0.1  # of the log-likelihood beside zero_shot's logit, at even odds and one shot
UNTAUGHT_WEIGHT = 0.3  # of that, for a class without shots, whose mean is only inferred
TEMPERATURE_PER_ODDS = 2.0  # the logits grow with the weight, and this keeps their softmax near the accuracy


def fit(evidence: Evidence) -> Head | None:
    """None without shots."""
    if not (shots := evidence.shots):
        return None
    return fit_few_shot(shots, evidence.see(shots.plain).logits, evidence.classes).with_proportions(
        evidence.proportions
    )


def fit_few_shot(examples: Examples, logits: Floats, classes: Floats) -> Head:
    """`logits` (n, K) are zero_shot's for the examples, and `classes` (K, d) its class vectors."""
    labels, centre = examples.labels, examples.means.mean(axis=0)
    sums, counts = examples.class_sums(len(classes), centre)
    taught, centred = counts > 0, examples.means - centre
    if taught.sum() < 2:
        return Head.neutral(classes)
    anchors = text_anchors(classes, sums, counts)
    means = (sums + TEXT_SHOTS * anchors) / (counts + TEXT_SHOTS)[:, None]
    if not taught.all():
        means[~taught] += _borrowed(classes, counts, means - anchors)

    within = centred - sums[labels] / counts[labels, None]
    scatter = within.T @ within + examples.spread.T @ examples.spread * VIEW_WEIGHT
    freedom = max(1, len(labels) - int(taught.sum()) + len(examples.spread) // VIEWS_PER_IMAGE)
    shrinkage = (WIDTH / freedom) ** 0.5
    variance = float(((centred - anchors[labels]) ** 2).sum()) / WIDTH / len(labels) + TINY
    weights, bias = discriminant(means, round_shape(scatter, shrinkage) * (variance / (1 + shrinkage)), centre)

    # zero_shot has not seen the examples, so they tell how often it errs, even at one to a class.
    right = float(softmax(logits)[np.arange(len(labels)), labels].sum())
    odds = min((len(labels) - right + PRIOR_WRONG) / (right + PRIOR_RIGHT), MOST_ODDS)
    typical_shots = 1 / float((1 / counts[taught]).mean())
    weight = WEIGHT * odds * typical_shots**0.5 * np.where(taught, 1, UNTAUGHT_WEIGHT).astype(np.float32)
    temperature = 1 + TEMPERATURE_PER_ODDS * odds
    return Head(weight[:, None] * weights, weight * bias, taught, first_twins(classes), temperature, blends=True)


def _borrowed(classes: Floats, counts: Floats, errors: Floats) -> Floats:
    """The anchors' errors for the classes without images, by ridge regression on the texts of those with some."""
    offsets, taught = classes - counts @ classes / counts.sum(), counts > 0
    known = offsets[taught]
    ridge = float((known**2).sum(axis=1).mean()) + TINY
    gram = known.T @ known + ridge * np.eye(known.shape[1], dtype=np.float32)
    borrowed: Floats = offsets[~taught] @ np.linalg.solve(gram, known.T @ errors[taught])
    return borrowed
