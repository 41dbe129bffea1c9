"""Store a small picture of each image to label."""

from coldshot.config.params import load_params
from coldshot.dataset.thumbnails import make_thumbnails
from coldshot.project.layout import PARAMS
from coldshot.project.stage import dataset_stage
from coldshot.store.outputs.tables import read_table

with dataset_stage() as paths:
    make_thumbnails(read_table(paths.manifest), load_params(PARAMS).datasets[paths.name].images, paths.thumbnails)
