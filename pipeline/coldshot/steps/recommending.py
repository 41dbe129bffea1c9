"""The recommended stage: the answers of zero_shot, transductive and few_shot, and of the baselines asked for."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from coldshot.classifier import score_table as rankings
from coldshot.classifier.adapters.files import Run
from coldshot.config.views import View
from coldshot.console import progress, say
from coldshot.methods.arrays import Floats, unit
from coldshot.methods.baselines import gda as baselines
from coldshot.methods.ranking import Ranking, best_classes, rate
from coldshot.methods.recommended.few_shot import Examples
from coldshot.methods.recommended.posterior import blend, judge
from coldshot.methods.table import RECOMMENDED
from coldshot.steps.choices import Choices
from coldshot.steps.teaching import Lessons

MOST_KERNEL_SHOTS = 20_000
MOST_STATA_IMAGES, MOST_STATA_SCORES = 100_000, 100_000_000


class Recommended(NamedTuple):
    rankings: pa.Table
    beliefs: pa.Table
    choices: pa.Table


def recommend(lessons: Lessons, wanted: Sequence[str]) -> Recommended:
    """One pass over the images serves every method and run, since they share zero_shot's logits."""
    texts, images = lessons.texts, lessons.images
    heads = {method: head for method in RECOMMENDED if (head := lessons.head(method))}
    if "few_shot" not in heads:
        say("There are no shots, so few_shot is left out. `coldshot suggest` picks images to label.")
    runs = {Run("zero_shot", "base_to_new", 0, 0): heads["zero_shot"]} if lessons.is_new.any() else {}
    for run in dict.fromkeys([*lessons.runs("few_shot"), *lessons.curve_runs("few_shot")]):
        is_first = run == lessons.first_run("few_shot")
        runs[run] = heads["few_shot"] if is_first else texts.head(lessons.examples(run), lessons.proportions)
    fitted = dict(_baselines(lessons, wanted))
    listed = [run for run in fitted if run in lessons.runs(run.method)]
    choices = {run: Choices(run, lessons.is_new) for run in (*runs, *listed)}

    ranked, believed = defaultdict(list), defaultdict(list)
    with progress("Classifying", len(images.hashes)) as advance:
        for batch in zip(*(images.batches(view, len(lessons.classes)) for view in images.views), strict=True):
            views = [texts.see(vectors) for vectors in batch]
            background = texts.background_lead(views[0].images)
            for method, head in heads.items():
                ranking, beliefs = judge(head, views, *background, rankings.PLACES)
                ranked[method].append(ranking)
                believed[method].append(beliefs)
            blended = blend(views)
            for run, head in runs.items():
                choices[run].add(head.correct(*(blended if head.blends else views[0])))
            for run, score in fitted.items():
                logits = score(views[0].images)
                if run in choices:
                    choices[run].add(logits)
                if run == lessons.first_run(run.method):
                    ranked[run.method].append(_ranking(logits))
            advance(len(batch[0]))
    if "stata" in wanted and (together := _stata(lessons)) is not None:
        ranked["stata"].append(_ranking(together))
    return Recommended(
        rankings.stack(rankings.to_table(name, images.hashes, rankings.join(parts)) for name, parts in ranked.items()),
        rankings.stack(
            rankings.to_table(name, images.hashes, rankings.join(parts)) for name, parts in believed.items()
        ),
        Choices.table(choices.values()),
    )


def _ranking(logits: Floats) -> Ranking:
    return rate(logits, best_classes(logits, rankings.PLACES))


def _baselines(lessons: Lessons, wanted: Sequence[str]) -> Iterator[tuple[Run, baselines.Scorer]]:
    for method in (method for method in wanted if method in baselines.WITH_SHOTS):
        for run in dict.fromkeys([lessons.first_run(method), *lessons.runs(method, halves=False)]):
            parts = lessons.examples(run)
            if not parts or (method == "proker" and sum(len(part.labels) for part in parts) > MOST_KERNEL_SHOTS):
                say(f"{method} is left out: it needs shots{f', {MOST_KERNEL_SHOTS:,} at most' * bool(parts)}.")
                break
            fit, classes = baselines.WITH_SHOTS[method], lessons.texts.mixture.classes
            yield run, fit(Examples.join(parts), classes, float(lessons.images.scale))


def _stata(lessons: Lessons) -> Floats | None:
    from coldshot.methods.baselines.stata import stata  # SciPy's sparse arrays are slow to import

    images, classes = lessons.images, lessons.texts.mixture.classes
    if len(images.hashes) > (most := min(MOST_STATA_IMAGES, MOST_STATA_SCORES // len(classes))):
        say(f"stata is left out: it takes at most {most:,} images with this many classes.")
        return None
    return stata(unit(images.take(View.RAW, np.arange(len(images.hashes)))), classes, float(images.scale))
