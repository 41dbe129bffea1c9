"""Rank the classes for each image, by bare names and by templates."""

from coldshot.classification import rank_classes
from coldshot.stage import dataset_stage
from coldshot.store.tables import read_table, write_table
from coldshot.store.vectors import VectorStore

with dataset_stage() as paths:
    texts, images = VectorStore(paths.prompt_vectors), VectorStore(paths.image_vectors)
    write_table(paths.rankings, rank_classes(read_table(paths.prompts), texts, images))
