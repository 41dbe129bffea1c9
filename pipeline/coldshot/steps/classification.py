"""The classify stage: each zero-shot method's best classes, and each single template's, for each stored image."""

from collections.abc import Callable, Iterable
from functools import partial

import numpy as np
import pyarrow as pa

from coldshot.classifier import score_table as rankings
from coldshot.config.views import View
from coldshot.console import progress
from coldshot.methods.arrays import Floats, cosines
from coldshot.methods.hierarchy.template_votes import Voter
from coldshot.methods.ranking import best_classes, rate
from coldshot.steps.stored import Images, Prompts
from coldshot.store.outputs.tables import as_lists


def rank_classes(classifiers: Iterable[tuple[str, Floats]], images: Images) -> pa.Table:
    """From each method's class vectors."""
    return rankings.stack(
        rank_images(method, partial(cosines, classes=vectors), len(vectors), images) for method, vectors in classifiers
    )


def rank_images(method: str, score: Callable[[Floats], Floats], count: int, images: Images) -> pa.Table:
    """`score` gives the cosines (n, K) of raw image vectors (n, d)."""
    batches = (images.scale * score(batch) for batch in images.batches(View.RAW, count))
    parts = [rate(logits, best_classes(logits, rankings.PLACES)) for logits in batches]
    return rankings.to_table(method, images.hashes, rankings.join(parts))


def template_votes(prompts: Prompts, images: Images) -> pa.Table:
    """The costly half of the consistency score. It is made here, so that no confidence param has to pay for it."""
    parts, voter = [], None
    with progress("Asking each template", len(images.hashes)) as advance:
        for batch in images.batches(View.RAW, prompts.count):
            voter = voter or Voter(prompts.vectors, prompts.members["templates"], batch, len(images.hashes))
            parts.append(voter(batch))
            advance(len(batch))
    return pa.table({"sha256": images.hashes, "votes": as_lists(np.concatenate(parts))})
