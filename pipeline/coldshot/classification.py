"""The classify stage: each zero-shot method's best classes, and each single template's, for each stored image."""

import numpy as np
import pyarrow as pa

from coldshot import rankings
from coldshot.console import progress
from coldshot.encoders.views import View
from coldshot.methods.consistency import votes
from coldshot.methods.zero_shot import best_classes, cosines, rate, unit
from coldshot.store.tables import as_lists
from coldshot.stored import Images, Prompts


def rank_classes(prompts: Prompts, images: Images) -> pa.Table:
    tables = []
    for method, members in prompts.members.items():
        classes = prompts.classifier(members)
        batches = (images.scale * cosines(batch, classes) for batch in images.batches(View.RAW, prompts.count))
        parts = [rate(logits, best_classes(logits, rankings.PLACES)) for logits in batches]
        tables.append(rankings.to_table(method, images.hashes, rankings.join(parts)))
    return pa.concat_tables(tables)


def template_votes(prompts: Prompts, images: Images) -> pa.Table:
    """The costly half of the consistency score. It is made here, so that no confidence param has to pay for it."""
    parts = []
    with progress("Asking each template", len(images.hashes)) as advance:
        for batch in images.batches(View.RAW, prompts.count):
            parts.append(votes(batch, (unit(prompts.vectors[rows]) for rows in prompts.members["templates"])))
            advance(len(batch))
    return pa.table({"sha256": images.hashes, "votes": as_lists(np.concatenate(parts))})
