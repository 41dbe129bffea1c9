"""Rank the classes for each image, by bare names, by all templates and by each one."""

from coldshot.config.params import load_params
from coldshot.project.layout import PARAMS
from coldshot.project.stage import dataset_stage
from coldshot.steps.classification import rank_classes, template_votes
from coldshot.steps.stored import open_vectors
from coldshot.store.outputs.tables import write_table

with dataset_stage() as paths:
    prompts, images = open_vectors(paths, load_params(PARAMS).prompts.ensemble)
    write_table(paths.rankings, rank_classes(prompts.classifiers(), images))
    write_table(paths.votes, template_votes(prompts, images))
