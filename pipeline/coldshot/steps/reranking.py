"""The rerank stage: new answers for the flagged images, by their best classes' parents and children."""

import numpy as np
import pyarrow as pa

from coldshot.classifier import score_table as rankings
from coldshot.config.params import HierarchyParams
from coldshot.config.views import View
from coldshot.console import say
from coldshot.methods.arrays import Floats, Indices, cosines, unit
from coldshot.methods.hierarchy.rerank import class_scores, rerank
from coldshot.methods.ranking import Ranking, best_classes, rate
from coldshot.methods.table import RERANKED
from coldshot.steps.stored import Images, Prompts, text_vectors
from coldshot.store.outputs.vectors import VectorStore


def rerank_images(
    prompts: Prompts,
    images: Images,
    before: pa.Table,
    flags: pa.Table,
    phrases: pa.Table,
    store: VectorStore,
    params: HierarchyParams,
) -> pa.Table:
    """Each re-ranking method's answer for every image. Those not flagged keep their row of `before`."""
    if not len(phrases):
        say("No class has a place in a hierarchy, or it is turned off, so the hierarchy methods are left out.")
        return rankings.stack([])
    flagged = flags["any"].to_numpy()
    classes = dict(prompts.classifiers())
    variants = {blended: _phrases_in_use(phrases, store, params, blended) for blended in (False, True)}

    parts: dict[str, list[Ranking]] = {method: [] for method in RERANKED}
    for batch in images.batches(View.RAW, max(prompts.count, len(variants[False][1])), flagged):
        base = {name: cosines(batch, vectors) for name, vectors in classes.items()}
        best = {name: best_classes(images.scale * base[name], max(params.top_k, rankings.PLACES)) for name in base}
        scores = {
            blended: class_scores(cosines(batch, vectors), owners, prompts.count)
            for blended, (vectors, owners) in variants.items()
        }
        for method, (name, blended) in RERANKED.items():
            new = scores[True] + np.float32(params.blend) * base[name] if blended else scores[False]
            order = rerank(best[name], new, params.top_k)[:, : rankings.PLACES]
            parts[method].append(rate(images.scale * base[name], order))

    bases, tables = rankings.from_table(before, Ranking), []
    for method, (name, _) in RERANKED.items():
        answers = rankings.overlay(bases[name], flagged, parts[method])
        tables.append(rankings.to_table(method, images.hashes, answers))
    say(f"re-ranked {flagged.sum()} of {len(flagged)} images")
    return pa.concat_tables(tables)


def _phrases_in_use(
    phrases: pa.Table, store: VectorStore, params: HierarchyParams, blended: bool
) -> tuple[Floats, Indices]:
    """Their unit vectors (m, d), and the class of each (m,)."""
    child, top_down, in_template = (phrases[column].to_numpy() for column in ("child", "top_down", "blended"))
    used = phrases.filter((params.bottom_up | ~child) & (top_down == params.top_down) & (in_template == blended))
    return unit(text_vectors(store, used["text"].to_pylist())), used["class_index"].to_numpy()
