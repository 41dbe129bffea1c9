"""Store the vectors of a dataset's images, raw and flipped."""

from coldshot.embedding import embed_images
from coldshot.encoders.checkpoint import Checkpoint
from coldshot.files import read_json
from coldshot.layout import MODEL_FINGERPRINT, PARAMS
from coldshot.params import load_params
from coldshot.stage import dataset_stage
from coldshot.store.tables import read_table

with dataset_stage() as paths:
    params = load_params(PARAMS)
    checkpoint = Checkpoint.from_json(read_json(MODEL_FINGERPRINT))
    source = params.datasets[paths.name].images
    embed_images(read_table(paths.manifest), source, checkpoint, params.model.precision, paths.image_vectors)
