"""Rank the classes for each image: by bare names, by each set of templates, and by each single template."""

from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from coldshot.classifier.prompts import Prompts
from coldshot.classifier.scores import Scores, ScoreTable
from coldshot.config.views import View
from coldshot.console import progress
from coldshot.methods.arrays import cosines
from coldshot.methods.hierarchy.template_votes import Voter
from coldshot.methods.ranking import rank
from coldshot.project.layout import DatasetPaths
from coldshot.project.outputs import Outputs
from coldshot.store.images import Images
from coldshot.store.outputs.tables import as_lists, write_table

if TYPE_CHECKING:
    from coldshot.config.params import Params

READS = ("prompts.ensemble",)


def run(paths: DatasetPaths, params: Params) -> None:
    outputs = Outputs(paths, params.prompts.ensemble)
    rank_by_templates(outputs.prompts, outputs.images).write(paths.scores("templates"))
    write_table(paths.votes, pa.table({"votes": as_lists(template_votes(outputs.prompts, outputs.images))}))


def rank_by_templates(prompts: Prompts, images: Images) -> ScoreTable:
    table, ensembles = ScoreTable(), prompts.ensembles()
    for batch in images.batches(View.RAW, prompts.count):
        for method, classes in ensembles.items():
            table.add(method, Scores(rank(prompts.scale * cosines(batch, classes))))
    return table


def template_votes(prompts: Prompts, images: Images) -> NDArray[np.int32]:
    """The costly half of the consistency score. It is made here, so that no confidence param has to pay for it."""
    parts, voter = [], None
    with progress("Asking each template", len(images.hashes)) as advance:
        for batch in images.batches(View.RAW, prompts.count):
            voter = voter or Voter(prompts.vectors, prompts.members["templates"], batch, len(images.hashes))
            parts.append(voter(batch))
            advance(len(batch))
    return np.concatenate(parts)
