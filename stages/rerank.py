"""Re-rank the flagged images' best classes by their parents and children."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from coldshot.classifier.prompts import Prompts, TextVectors
from coldshot.classifier.scores import Scores, ScoreTable, read_scores
from coldshot.config.views import View
from coldshot.methods.arrays import Floats, Indices, cosines, unit
from coldshot.methods.hierarchy.rerank import class_scores, rerank
from coldshot.methods.ranking import PLACES, best_classes, rate
from coldshot.methods.table import of_stage
from coldshot.project.layout import DatasetPaths
from coldshot.project.outputs import Outputs
from coldshot.store.images import Images
from coldshot.store.outputs.tables import read_table

if TYPE_CHECKING:
    from coldshot.config.params import HierarchyParams, Params

READS = ("prompts.ensemble", "hierarchy.top_k", "hierarchy.top_down", "hierarchy.bottom_up", "hierarchy.blend")


def run(paths: DatasetPaths, params: Params) -> None:
    table, phrases = ScoreTable(), read_table(paths.phrases)
    if len(phrases):
        outputs = Outputs(paths, params.prompts.ensemble)
        before, *_ = read_scores([paths.scores("templates")], len(outputs.images.hashes))
        flagged, stored = read_table(paths.flags)["any"].to_numpy(), outputs.texts(paths.wordnet_vectors)
        table = rerank_images(outputs.prompts, outputs.images, before, flagged, phrases, stored, params.hierarchy)
    table.write(paths.scores("rerank"))


def rerank_images(
    prompts: Prompts,
    images: Images,
    before: Mapping[str, Scores],
    flagged: NDArray[np.bool_],
    phrases: pa.Table,
    stored: TextVectors,
    params: HierarchyParams,
) -> ScoreTable:
    """Each re-ranking method's answer for every image. Those not flagged keep their scores from `before`."""
    methods, classes = of_stage("rerank").values(), prompts.ensembles()
    variants = {blended: _phrases_in_use(phrases, stored, params, blended) for blended in (False, True)}
    parts = {method.name: [before[method.fallback]] for method in methods}
    for batch in images.batches(View.RAW, max(prompts.count, len(variants[False][1])), flagged):
        base = {name: cosines(batch, classes[name]) for name in {method.fallback for method in methods}}
        best = {name: best_classes(prompts.scale * base[name], max(params.top_k, PLACES)) for name in base}
        scores = {
            blended: class_scores(cosines(batch, vectors), owners, prompts.count)
            for blended, (vectors, owners) in variants.items()
        }
        for method in methods:
            own = base[method.fallback]
            new = scores[True] + np.float32(params.blend) * own if "blended" in method.variant else scores[False]
            order = rerank(best[method.fallback], new, params.top_k)[:, :PLACES]
            parts[method.name].append(Scores(rate(prompts.scale * own, order)))

    table, rows = ScoreTable(), np.where(flagged, len(flagged) + flagged.cumsum() - 1, np.arange(len(flagged)))
    for name, found in parts.items():
        table.add(name, Scores.join(found).take(rows))
    return table


def _phrases_in_use(
    phrases: pa.Table, stored: TextVectors, params: HierarchyParams, blended: bool
) -> tuple[Floats, Indices]:
    """Their unit vectors (m, d), and the class of each (m,)."""
    child, top_down, in_template = (phrases[column].to_numpy() for column in ("child", "top_down", "blended"))
    used = phrases.filter((params.bottom_up | ~child) & (top_down == params.top_down) & (in_template == blended))
    return unit(stored.of(used)), used["class_index"].to_numpy()
