"""Store the vectors of a dataset's images, raw and in each view that the confidence tests use."""

from coldshot.config.params import load_params
from coldshot.encoders.checkpoint import Checkpoint
from coldshot.files import read_json
from coldshot.project.layout import MODEL_FINGERPRINT, PARAMS
from coldshot.project.stage import dataset_stage
from coldshot.steps.embedding import embed_images
from coldshot.store.outputs.tables import read_table

with dataset_stage() as paths:
    params = load_params(PARAMS)
    checkpoint = Checkpoint.from_json(read_json(MODEL_FINGERPRINT))
    source, views = params.datasets[paths.name].images, params.confidence.views
    embed_images(read_table(paths.manifest), source, views, checkpoint, params.model.precision, paths.image_vectors)
