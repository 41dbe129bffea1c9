"""Flag the images whose class changes with the templates or the view."""

from coldshot.config.params import load_params
from coldshot.project.layout import PARAMS
from coldshot.project.stage import dataset_stage
from coldshot.steps.flagging import flag_images
from coldshot.steps.stored import open_vectors
from coldshot.store.outputs.tables import write_table

with dataset_stage() as paths:
    params = load_params(PARAMS)
    prompts, images = open_vectors(paths, params.prompts.ensemble)
    write_table(paths.flags, flag_images(prompts, images, params.confidence.template_sets, params.confidence.views))
