"""Fitting and applying the recommended methods. The stages, the commands and Python all come here."""

from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from coldshot.classifier.scores import Scores, ScoreTable
from coldshot.classifier.shots import Run, Shots
from coldshot.config.views import View
from coldshot.console import progress
from coldshot.methods.arrays import Floats, Indices
from coldshot.methods.examples import Examples
from coldshot.methods.recommended.evidence import Evidence
from coldshot.methods.recommended.head import Head, Seen
from coldshot.methods.recommended.posterior import blend, posterior
from coldshot.methods.recommended.unlabelled import Unlabelled, sample_size
from coldshot.methods.recommended.zero_shot import Texts
from coldshot.methods.table import module_of, of_stage, row_of
from coldshot.store.images import Images

# What was last made of some images, and with which texts and whether with detail. A stage fits many times to the same.
_read: WeakKeyDictionary[Images, tuple[Texts, bool, Unlabelled]] = WeakKeyDictionary()


def fit(
    method: str, texts: Texts, shots: Examples | None, images: Images | None, proportions: Floats | None = None
) -> Head | None:
    """A method's correction to `texts`, or None if it lacks the shots that it needs.

    Only a method that learns from the unlabelled `images` looks at them. If either they or the shots lack detail,
    both go without it.
    """
    detail = shots is None or shots.has_detail
    if shots and images and row_of(method).takes_images and not images.detail:
        shots = shots.without_detail()
    unlabelled = partial(_unlabelled, texts, images, detail)
    evidence = Evidence(texts.mixture.classes, shots, texts.see, unlabelled, proportions)
    head: Head | None = module_of(row_of(method)).fit(evidence)
    return head


def fit_all(texts: Texts, shots: Shots, images: Images, proportions: Floats | None) -> dict[str, Head]:
    """Each recommended method that can be fitted."""
    examples = shots.for_predictions()
    heads = {method: fit(method, texts, examples, images, proportions) for method in of_stage("recommended")}
    return {method: head for method, head in heads.items() if head}


class Sight(NamedTuple):
    """What the text side makes of a batch of images, which no head changes."""

    views: list[Seen]
    background: tuple[Floats, Indices]

    def blended(self) -> Sight:
        """For a head that blends."""
        return Sight([blend(self.views)], self.background)


def look(texts: Texts, images: Images) -> Iterator[Sight]:
    for batch in zip(*(_with_detail(images, view, len(texts.listed)) for view in images.views), strict=True):
        yield Sight([texts.see(*rows) for rows in batch], texts.background_lead(batch[0][0]))


def apply(
    texts: Texts,
    heads: Mapping[str, Head],
    images: Images,
    runs: Mapping[Run, Head] | None = None,
    is_new: NDArray[np.bool_] | None = None,
    sights: Iterable[Sight] | None = None,
) -> ScoreTable:
    """Each method's scores, and the choices of any further `runs`. They share one `look`, which `sights` may hold."""
    table, blends = ScoreTable(), any(head.blends for head in (*heads.values(), *(runs or {}).values()))
    with progress("Classifying", len(images.hashes)) as advance:
        for sight in sights or look(texts, images):
            views = {False: sight.views, True: sight.blended().views if blends else []}
            for method, head in heads.items():
                table.add(method, Scores(*posterior(head, views[head.blends], *sight.background)))
            for run, head in (runs or {}).items():
                assert is_new is not None
                table.add_choices(run, head.correct(*views[head.blends][0]), is_new)
            advance(len(sight.views[0].logits))
    return table


def _with_detail(images: Images, view: str, classes: int) -> Iterator[tuple[Floats, ...]]:
    """A view's vectors and, if it is stored, their detail, a batch at a time."""
    return zip(*(rows.batches(view, classes) for rows in (images, images.detail) if rows), strict=True)


def _unlabelled(texts: Texts, images: Images | None, detail: bool) -> Unlabelled:
    assert images
    last = _read.get(images)
    if not last or last[0] is not texts or last[1] != detail:
        classes, width = texts.listed.shape
        rows, parts = images.shuffled[: sample_size(classes)], (images, images.detail if detail else None)
        seen = texts.see(*(part.take(View.RAW, rows) for part in parts if part))
        last = _read[images] = texts, detail, Unlabelled(seen, width)
    return last[2]
