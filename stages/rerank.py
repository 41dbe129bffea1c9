"""Re-rank the flagged images' best classes by their parents and children."""

from coldshot.config.params import load_params
from coldshot.project.layout import PARAMS
from coldshot.project.stage import dataset_stage
from coldshot.steps.reranking import rerank_images
from coldshot.steps.stored import open_vectors
from coldshot.store.outputs.tables import read_table, write_table
from coldshot.store.outputs.vectors import VectorStore

with dataset_stage() as paths:
    params = load_params(PARAMS)
    prompts, images = open_vectors(paths, params.prompts.ensemble)
    store = VectorStore(paths.wordnet_vectors)
    images.require_same_model(store)
    before, flags, phrases = map(read_table, (paths.rankings, paths.flags, paths.phrases))
    write_table(paths.reranked, rerank_images(prompts, images, before, flags, phrases, store, params.hierarchy))
