"""Running the methods that take a `Task`: the baselines, and a project's own."""

from collections.abc import Iterable, Iterator, Mapping
from copy import deepcopy
from functools import partial
from typing import Any

import numpy as np

from coldshot.classifier.scores import Scores, ScoreTable
from coldshot.classifier.shots import BASE_TO_NEW, Run, Shots
from coldshot.config.views import View
from coldshot.console import say
from coldshot.methods.arrays import Floats, unit
from coldshot.methods.ranking import rank
from coldshot.methods.recommended.zero_shot import Texts
from coldshot.methods.task import LeftOutError, Task
from coldshot.methods.ties import first_twins, level
from coldshot.store.images import SCORES_AT_ONCE, Images

RULED_OUT = -1e4  # stands in for a logit of minus infinity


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
        first, listed = self._shots.first_run(name), self._shots.runs(name, halves)
        for run in dict.fromkeys([first, *listed]):
            task = self._task(run, params)
            try:
                for logits in self._logits(module, task):
                    if run == first:
                        self.table.add(name, Scores(rank(logits)))
                    if task.used_shots and run in listed:
                        self.table.add_choices(run, logits, self._shots.is_new)
                    elif not task.used_shots and halves and self._shots.is_new.any():
                        self.table.add_choices(Run(name, BASE_TO_NEW, 0, 0), logits, self._shots.is_new)
            except LeftOutError as why:
                if run == first:
                    return say(f"{name} is left out: {why}.")
                say(f"{name} is left out of the setting {run.setting} with seed {run.seed}: {why}.")
            if not task.used_shots:
                break
        return None

    def _task(self, run: Run, params: Mapping[str, Any]) -> Task:
        images, mixture = self._images, self._mixture
        return Task(
            mixture.classes.copy(),
            self._scale,
            deepcopy(dict(params)),
            run.seed,
            len(images.hashes),
            lambda: unit(images.take(View.RAW, images.shuffled)),
            mixture.prompts,
            partial(self._shots.examples, run),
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
            batches = map(module.fit(task), map(unit, self._images.batches(View.RAW, count)))
        return (level(np.maximum(logits, RULED_OUT, dtype=np.float32), self._twins) for logits in batches)
