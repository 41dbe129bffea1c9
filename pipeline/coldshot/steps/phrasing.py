"""The embed_wordnet stage: prune the hierarchy if asked, then store the vectors of its phrases."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa

from coldshot.config.params import HierarchyParams
from coldshot.console import say
from coldshot.encoders.checkpoint import Checkpoint
from coldshot.methods.hierarchy.rerank import rare_nodes
from coldshot.project.layout import PHRASES
from coldshot.steps.embedding import stage_model, store_texts
from coldshot.store.outputs.tables import write_table
from coldshot.text.prompts import check_count
from coldshot.text.templates import fill
from coldshot.text.wordnet.phrases import Hierarchy

NORMS_AT_ONCE = 8192


def embed_phrases(
    classes: pa.Table,
    relatives: pa.Table,
    templates: Sequence[str],
    params: HierarchyParams,
    checkpoint: Checkpoint,
    precision: str,
    output: Path,
) -> None:
    """Pruning needs vectors before the phrases are known, so both rounds share this stage, and one loaded model."""
    names = classes["name"].to_pylist()
    hierarchy = Hierarchy(
        names, relatives if params.enabled else relatives.slice(0, 0), params.abstract, params.max_children
    )
    model = stage_model(checkpoint, precision, output)
    probes: list[str] = []
    pruned: set[str] = set()
    encoded = 0
    if params.prune and len(templates) < 2:
        say("Pruning compares norms over templates, and there is only one, so nothing is pruned.")
    elif params.prune and (nodes := hierarchy.nodes()):
        check_count(len(templates), len(nodes), "WordNet nodes")
        probes = [fill(template, node) for node in nodes for template in templates]
        done = model.texts(probes)
        parts = np.array_split(done.block.vectors, -(-len(done.block.keys) // NORMS_AT_ONCE))
        norms = dict(
            zip(dict.fromkeys(probes), np.concatenate([np.linalg.norm(p, axis=1) for p in parts]), strict=True)
        )
        rare = rare_nodes(np.array([norms[probe] for probe in probes]).reshape(len(nodes), -1), params.prune)
        pruned, encoded = {node for node, is_rare in zip(nodes, rare, strict=True) if is_rare}, done.encoded
        say(f"pruned {len(pruned)} of {len(nodes)} WordNet nodes")

    phrases = hierarchy.phrases(pruned, params.phrase, params.blend_template)
    # The probes go in too, so that a teammate who prunes at another quantile reuses them.
    store_texts(model, [*phrases["text"].to_pylist(), *probes], output, encoded)
    write_table(output / PHRASES, phrases)
