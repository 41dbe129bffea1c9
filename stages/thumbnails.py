"""Store a small picture of each image to label."""

from coldshot.layout import PARAMS
from coldshot.params import load_params
from coldshot.stage import dataset_stage
from coldshot.steps.thumbnailing import make_thumbnails
from coldshot.store.tables import read_table

with dataset_stage() as paths:
    make_thumbnails(read_table(paths.manifest), load_params(PARAMS).datasets[paths.name].images, paths.thumbnails)
