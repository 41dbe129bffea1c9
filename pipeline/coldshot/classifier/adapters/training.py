"""Each adapter, trained for each setting, number of shots and seed. It sees no test image."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import torch
from numpy.typing import NDArray

from coldshot.classifier.adapters.fitted import Fitted
from coldshot.classifier.prompts import Prompts, Sentences
from coldshot.classifier.shots import ALL, BASE_TO_NEW, DrawnShots, Run
from coldshot.config import settings
from coldshot.config.params import FewshotParams
from coldshot.console import progress, say
from coldshot.errors import ColdshotError
from coldshot.methods.arrays import Floats
from coldshot.methods.table import of_set, row_of
from coldshot.methods.vdt.adapters import Adapter, ClipAdapter, ClipASelf, Weights
from coldshot.methods.vdt.training import BATCH_CLASSES, Recipe, Shots, class_vectors, fit


class Trained(NamedTuple):
    run: Run
    fitted: Fitted
    attention: list[dict[str, Any]]


def train_adapters(
    params: FewshotParams,
    prompts: Prompts,
    sentences: Sentences,
    drawn: DrawnShots,
    is_new: NDArray[np.bool_],
) -> Iterator[Trained]:
    """Runs go side by side, each on one thread, so that the number of cores changes no weight."""
    adapters = dict(_adapters(params.adapters, prompts, sentences))
    recipe = Recipe(float(prompts.scale), params.steps, params.learning_rate, params.betas)
    by_seed = {seed: _shots(drawn, seed) for seed in params.seeds}
    is_base = torch.from_numpy(~is_new)
    sizes = np.bincount(by_seed[params.seeds[0]].labels.numpy(), minlength=prompts.count)
    if short := int((sizes < max(params.shots)).sum()):
        say(f"{short} classes have fewer than {max(params.shots)} training images, and train on what they have.")
    # Cross-entropy needs two classes with shots, and base-to-new needs new classes too.
    trainable = {
        ALL: sizes.astype(bool).sum() > 1,
        BASE_TO_NEW: sizes[~is_new].astype(bool).sum() > 1 and is_new.any(),
    }
    for setting in (setting for setting in params.settings if not trainable[setting]):
        say(f"The setting {setting} has too few classes with shots, and is left out.")
    runs = map(
        Run._make, product(adapters, filter(trainable.get, params.settings), drawn.counts(params.shots), params.seeds)
    )

    def train(run: Run) -> Trained:
        (adapter, table), shots = adapters[run.method], by_seed[run.seed]
        shots = shots.where((shots.ranks < run.shots) & (is_base[shots.labels] | (run.setting == ALL)))
        weights, beta = fit(adapter, shots, recipe, run.seed)
        classes = class_vectors(adapter, weights, beta, torch.arange(prompts.count))
        if not classes.isfinite().all():
            raise ColdshotError(f"Training {run.method} gave NaN. Lower `fewshot.learning_rate`.")
        arrays = {name: values.numpy() for name, values in (weights | {"classes": classes}).items()}
        return Trained(run, Fitted(arrays, beta), _attention(adapter, weights, table) if table else [])

    threads = ThreadPoolExecutor(settings.workers(), initializer=torch.set_num_threads, initargs=(1,))
    jobs = [threads.submit(train, run) for run in runs]
    try:
        with progress("Training adapters", len(jobs)) as advance:
            while jobs:
                yield jobs.pop(0).result()
                advance(1)
    finally:
        threads.shutdown(cancel_futures=True)


def _adapters(
    wanted: Sequence[str], prompts: Prompts, sentences: Sentences
) -> Iterator[tuple[str, tuple[Adapter, pa.Table | None]]]:
    """Each method's adapter and, if it attends to sentences, their table."""
    texts = _raw_class_vectors(prompts)
    for method in wanted:
        if sides := row_of(method).variant:
            yield method, (ClipAdapter(torch.from_numpy(texts), sides), None)
            continue
        for name in sentences.sets:
            vectors = torch.from_numpy(np.concatenate([sentences.vectors, texts]))
            members = sentences.members[name].copy()
            bare = np.flatnonzero(members[:, 0] < 0)  # their templates stand in, as one sentence
            members[bare, 0] = len(sentences.vectors) + bare
            adapter = ClipASelf(vectors, torch.from_numpy(members))
            yield of_set(method, name, sentences.sets), (adapter, sentences.tables[name])


def _raw_class_vectors(prompts: Prompts) -> Floats:
    """The templates' ensemble, at the length of its members: a residual block sees the norm."""
    members = prompts.members["templates"]
    lengths: Floats = np.mean(
        [np.linalg.norm(prompts.vectors[rows], axis=1, keepdims=True) for rows in members], axis=0
    )
    return prompts.class_vectors(members) * lengths


def _shots(drawn: DrawnShots, seed: int) -> Shots:
    rows, labels, ranks = drawn.of_seed(seed)
    return Shots(*map(torch.from_numpy, (drawn.views[rows], labels, ranks)))


def _attention(adapter: Any, weights: Weights, table: pa.Table) -> list[dict[str, Any]]:
    """The mean attention that each attribute's sentences receive, with the first of them as an example."""
    owners = torch.tensor(table["class_index"].to_pylist()).unique()
    received = torch.cat([adapter.attention(weights, chosen) for chosen in owners.split(BATCH_CLASSES)]).tolist()
    found = defaultdict(list)
    for row, share in zip(table.to_pylist(), received, strict=True):
        found[row["attribute"]].append((share, row["text"]))
    return [
        {"attribute": attribute, "attention": float(np.mean([share for share, _ in rows])), "example": rows[0][1]}
        for attribute, rows in found.items()
    ]
