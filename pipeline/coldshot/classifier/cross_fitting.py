"""Scoring an image that the user has labelled by a fit that did not see that label.

Images are kept by their content, so identical copies are one row, and are held out together.
"""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from coldshot.classifier.recommended import apply, fit
from coldshot.classifier.scores import ScoreTable
from coldshot.config.views import with_detail
from coldshot.methods.arrays import Floats, Indices
from coldshot.methods.examples import Examples
from coldshot.methods.recommended.head import Head
from coldshot.methods.recommended.zero_shot import Texts
from coldshot.methods.table import row_of
from coldshot.store.images import Images

FOLDS = 5


def folds(examples: Examples | None, scored_rows: Sequence[int]) -> Iterator[tuple[Examples | None, Indices]]:
    """What each fit learns from, and the rows of the images that it answers for. With no scored row there is no fit.

    `scored_rows` belong to the first examples, as in `Shots`. They are dealt out in that order, which is that of their
    hashes, so an image's label has no say even in which others are held out with it.
    """
    rows = np.array(scored_rows, np.intp)
    places = np.flatnonzero(rows >= 0)
    for fold in range(min(FOLDS, len(places))):
        assert examples
        kept = np.ones(len(examples.labels), bool)
        kept[places[fold::FOLDS]] = False
        yield examples.only(kept) if kept.any() else None, rows[places[fold::FOLDS]]


def cross_fit(
    table: ScoreTable,
    heads: Mapping[str, Head],
    texts: Texts,
    examples: Examples | None,
    scored_rows: Sequence[int],
    images: Images,
    proportions: Floats | None,
) -> None:
    """Replace the scores that the recommended `heads`, fitted on `examples`, gave to the scored ones among those."""
    learners = [row for row in map(row_of, heads) if row.takes_shots]
    for others, rows in folds(examples, scored_rows):
        refitted = {
            row.name: fit(row.name, texts, others, images, proportions) or heads[row.fallback] for row in learners
        }
        held_out = apply(texts, refitted, _part(images, rows))
        for method in refitted:
            table.put(method, rows, held_out.scores(method))


def _part(images: Images, rows: Indices) -> Images:
    stores = [store for store in (images, images.detail) if store]
    vectors = np.concatenate([store.take(view, rows) for store in stores for view in images.views])
    views = with_detail(images.views, bool(images.detail))
    return Images([images.hashes[row] for row in rows], views, lambda start, stop: vectors[start:stop])
