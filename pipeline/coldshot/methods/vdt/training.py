"""Training an adapter on stored views of the shots, and choosing its beta from the shots alone."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Generator, Tensor
from torch.nn import functional

from coldshot.methods.vdt.adapters import Adapter, Weights, adapt_images

BATCH_IMAGES = 256  # the authors take one image a step, which is slow
LEAST_EPOCHS = 10  # the authors' number
# A step costs time for each class in it. Past this many it takes some at random, each with its nearest rivals.
BATCH_CLASSES, RIVALS = 64, 8
WEIGHT_DECAY = 5e-4  # the authors'
HOLD_OUT_EVERY = 4  # one shot in so many judges the betas


class Shots(NamedTuple):
    """Raw vectors (n, views, d), the plain view first; each shot's class (n,); and its place among its class's (n,)."""

    views: Tensor
    labels: Tensor
    ranks: Tensor

    def where(self, kept: Tensor) -> Shots:
        return Shots._make(values[kept] for values in self)


class Recipe(NamedTuple):
    scale: float  # the model's logit scale
    steps: int
    learning_rate: float
    betas: Sequence[float]


def fit(adapter: Adapter, shots: Shots, recipe: Recipe, seed: int) -> tuple[Weights, float]:
    """The trained weights and their beta. Only classes with shots take part."""
    beta = choose_beta(adapter, shots, recipe, seed)
    return train(adapter, shots, beta, recipe, seed), beta


def choose_beta(adapter: Adapter, shots: Shots, recipe: Recipe, seed: int) -> float:
    """The smallest beta that does as well as the best on held-out shots, within one standard error.

    Ties go to the smaller, since it keeps more of the zero-shot classifier for the classes that have no shots.
    """
    betas, held = sorted(set(recipe.betas)), shots.ranks % HOLD_OUT_EVERY == 1
    if len(betas) == 1 or not held.any():
        return betas[0]
    rest, classes, right = shots.where(~held), shots.labels.unique(), []
    for beta in betas:
        weights = train(adapter, rest, beta, recipe, seed)
        cosines = adapt_images(weights, beta, shots.views[held, 0]) @ class_vectors(adapter, weights, beta, classes).T
        right.append((classes[cosines.argmax(dim=1)] == shots.labels[held]).double())
    gaps = [max(right, key=lambda hits: float(hits.sum())) - hits for hits in right]
    return next(beta for beta, gap in zip(betas, gaps, strict=True) if gap.sum() <= gap.square().sum().sqrt())


def train(adapter: Adapter, shots: Shots, beta: float, recipe: Recipe, seed: int) -> Weights:
    """Cross-entropy by AdamW with a cosine schedule. Each draw of a shot takes one of its views at random."""
    random = Generator().manual_seed(seed)
    weights = {name: values.requires_grad_() for name, values in adapter.start(random).items()}
    optimiser = torch.optim.AdamW(weights.values(), recipe.learning_rate, weight_decay=WEIGHT_DECAY, fused=True)
    steps = max(recipe.steps, LEAST_EPOCHS * len(shots.labels) // BATCH_IMAGES)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, steps)
    classes = shots.labels.unique()
    vectors = class_vectors(adapter, weights, 0.0, classes)
    for _ in range(steps):
        chosen = _batch_classes(classes, vectors, random)
        rows = torch.isin(shots.labels, chosen).nonzero()[:, 0]
        rows = rows[torch.randperm(len(rows), generator=random)[:BATCH_IMAGES]]
        images = shots.views[rows, torch.randint(shots.views.shape[1], rows.shape, generator=random)]
        logits = recipe.scale * adapt_images(weights, beta, images) @ adapter.classes(weights, beta, chosen, random).T
        optimiser.zero_grad()
        functional.cross_entropy(logits, torch.searchsorted(chosen, shots.labels[rows])).backward()
        optimiser.step()
        schedule.step()
    return {name: values.detach() for name, values in weights.items()}


def class_vectors(adapter: Adapter, weights: Weights, beta: float, classes: Tensor) -> Tensor:
    with torch.no_grad():
        return torch.cat([adapter.classes(weights, beta, chosen) for chosen in classes.split(BATCH_CLASSES)])


def _batch_classes(classes: Tensor, vectors: Tensor, random: Generator) -> Tensor:
    if len(classes) <= BATCH_CLASSES:
        return classes
    anchors = torch.randperm(len(classes), generator=random)[: BATCH_CLASSES // RIVALS]
    chosen: Tensor = classes[(vectors[anchors] @ vectors.T).topk(RIVALS).indices.unique()]
    return chosen
