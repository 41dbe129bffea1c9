"""Running the methods that take a `Task`: the baselines, and a project's own."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from copy import deepcopy
from functools import partial
from typing import Any

import numpy as np

from coldshot.classifier.cross_fitting import folds
from coldshot.classifier.scores import Scores, ScoreTable
from coldshot.classifier.shots import BASE_TO_NEW, Run, Shots
from coldshot.config.views import View
from coldshot.console import say
from coldshot.methods.arrays import Floats, Indices, cosines, unit
from coldshot.methods.examples import Examples
from coldshot.methods.ranking import rank
from coldshot.methods.recommended.posterior import blend_views
from coldshot.methods.recommended.zero_shot import Texts
from coldshot.methods.task import LeftOutError, Scorer, Task
from coldshot.methods.ties import first_twins, level
from coldshot.store.images import SCORES_AT_ONCE, Images

RULED_OUT = -1e4  # stands in for a logit of minus infinity


def blended_logits(scorer: Scorer, views: Sequence[Floats]) -> Floats:
    """A baseline answers from the same views as `few_shot`, so that the comparison is even."""
    return blend_views([scorer(unit(view)) for view in views])


class Tasks:
    """Their answers gather in `table`."""

    def __init__(self, texts: Texts, scale: float, shots: Shots, images: Images) -> None:
        self._mixture, self._scale, self._shots, self._images = texts.mixture, scale, shots, images
        self._twins, self.table = first_twins(texts.mixture.classes), ScoreTable()
        self.has_shots = bool(shots.drawn or shots.given)

    def run(self, name: str, module: Any, params: Mapping[str, Any], halves: bool) -> None:
        """Once for its predictions and then, if it reads the shots, for each number of shots and each seed.

        With `halves` it gets base-to-new figures too. A run that raises LeftOutError is named, and the others go on.
        """
        shots, listed = self._shots, self._shots.runs(name, halves)
        first, examples = shots.first_run(name), partial(shots.for_predictions, whole_train=False)
        is_a_run = first in listed and not shots.has_label_files
        task = self._task(first.seed, params, examples)
        try:
            for logits in self._logits(module, task):
                self.table.add(name, Scores(rank(logits)))
                if task.used_shots and is_a_run:
                    self.table.add_choices(first, logits, shots.is_new)
                elif not task.used_shots and halves and shots.is_new.any():
                    self.table.add_choices(Run(name, BASE_TO_NEW, 0, 0), logits, shots.is_new)
        except LeftOutError as why:
            return say(f"{name} is left out: {why}.")
        if not task.used_shots:
            return None
        self.table.taught[name] = len(task.shot_labels)
        for others, rows in folds(examples(), shots.scored_rows):
            self.table.put(name, rows, self._held_out(module, params, others, rows))
        for run in (run for run in listed if not (run == first and is_a_run)):
            try:
                for logits in self._logits(module, self._task(run.seed, params, partial(shots.examples, run))):
                    self.table.add_choices(run, logits, shots.is_new)
            except LeftOutError as why:
                say(f"{name} is left out of the setting {run.setting} with seed {run.seed}: {why}.")
        return None

    def _held_out(self, module: Any, params: Mapping[str, Any], others: Examples | None, rows: Indices) -> Scores:
        """The scores of some rows, by a fit on the other labels. Where those are too few for one, the text answers."""
        with suppress(LeftOutError):
            if others:
                task = self._task(self._shots.params.seeds[0], params, lambda: others)
                return Scores.join([Scores(rank(logits)) for logits in self._logits(module, task)]).take(rows)
        return Scores(rank(self._scale * cosines(self._images.take(View.RAW, rows), self._mixture.classes)))

    def _task(self, seed: int, params: Mapping[str, Any], examples: Callable[[], Examples | None]) -> Task:
        images, mixture = self._images, self._mixture
        return Task(
            mixture.classes.copy(),
            self._scale,
            deepcopy(dict(params)),
            seed,
            len(images.hashes),
            lambda: unit(images.take(View.RAW, images.shuffled)),
            mixture.prompts,
            examples,
        )

    def _logits(self, module: Any, task: Task) -> Iterator[Floats]:
        """Batch by batch, in the order of the store."""
        count = len(self._twins)
        if hasattr(module, "score"):
            scores, step = module.score(task), max(1, SCORES_AT_ONCE // count)
            batches: Iterable[Floats] = (
                scores[rows] for rows in np.split(self._images.shuffled.argsort(), range(step, task.size, step))
            )
        else:
            views = zip(*(self._images.batches(view, count) for view in self._images.views), strict=True)
            batches = map(partial(blended_logits, module.fit(task)), views)
        return (level(np.maximum(logits, RULED_OUT, dtype=np.float32), self._twins) for logits in batches)
