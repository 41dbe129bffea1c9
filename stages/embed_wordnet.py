"""Prune the hierarchy if asked, and store the vectors of the phrases that re-ranking uses."""

from typing import TYPE_CHECKING

import numpy as np

from coldshot.console import say
from coldshot.encoders.stores import store_texts
from coldshot.files import read_json
from coldshot.methods.hierarchy.rerank import rare_nodes
from coldshot.project.layout import DatasetPaths
from coldshot.project.model import project_model
from coldshot.store.outputs.tables import read_table, write_table
from coldshot.text.prompts import check_count
from coldshot.text.templates import fill, template_sets_of
from coldshot.text.wordnet.phrases import Hierarchy

if TYPE_CHECKING:
    from coldshot.config.params import Params

VERSION = 1
READS = (
    "model.precision",
    "hierarchy.enabled",
    "hierarchy.blend_template",
    "hierarchy.phrase",
    "hierarchy.max_children",
    "hierarchy.abstract",
    "hierarchy.prune",
)

NORMS_AT_ONCE = 8192


def run(paths: DatasetPaths, params: Params) -> None:
    """Pruning needs vectors before the phrases are known, so both rounds share this stage, and one loaded model."""
    wanted, names, relatives = (
        params.hierarchy,
        read_table(paths.classes)["name"].to_pylist(),
        read_table(paths.relatives),
    )
    hierarchy = Hierarchy(names, relatives if wanted.enabled else relatives[:0], wanted.abstract, wanted.max_children)
    templates = template_sets_of(read_json(paths.templates_fingerprint), len(names))["templates"]
    model = project_model(params.model.precision, paths.wordnet_vectors)
    probes: list[str] = []
    pruned: set[str] = set()
    encoded = 0
    if wanted.prune and len(templates) < 2:
        say("Pruning compares norms over templates, and there is only one, so nothing is pruned.")
    elif wanted.prune and (nodes := hierarchy.nodes()):
        check_count(len(templates), len(nodes), "WordNet nodes")
        probes = [fill(template, node) for node in nodes for template in templates]
        done = model.texts(probes)
        parts = np.array_split(done.block.vectors, -(-len(done.block.keys) // NORMS_AT_ONCE))
        norms = dict(
            zip(dict.fromkeys(probes), np.concatenate([np.linalg.norm(p, axis=1) for p in parts]), strict=True)
        )
        rare = rare_nodes(np.array([norms[probe] for probe in probes]).reshape(len(nodes), -1), wanted.prune)
        pruned, encoded = {node for node, is_rare in zip(nodes, rare, strict=True) if is_rare}, done.encoded
        say(f"pruned {len(pruned)} of {len(nodes)} WordNet nodes")

    phrases = hierarchy.phrases(pruned, wanted.phrase, wanted.blend_template)
    # The probes go in too, so that a teammate who prunes at another quantile reuses them.
    store_texts(model, [*phrases["text"].to_pylist(), *probes], paths.wordnet_vectors, encoded)
    write_table(paths.phrases, phrases)
