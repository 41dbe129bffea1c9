"""Rank the classes for each image, by each set of descriptions."""

from coldshot.config.params import load_params
from coldshot.project.layout import PARAMS
from coldshot.project.stage import dataset_stage
from coldshot.steps.classification import rank_classes
from coldshot.steps.described import classifiers, open_sentences
from coldshot.steps.stored import open_vectors
from coldshot.store.outputs.tables import write_table

with dataset_stage() as paths:
    prompts, images = open_vectors(paths)
    found = classifiers(open_sentences(paths, prompts), prompts, load_params(PARAMS).vdt.renormalise)
    write_table(paths.described, rank_classes(found, images))
