"""Draw a dataset's shots, and store the vectors of a few views of each."""

from coldshot.encoders.checkpoint import Checkpoint
from coldshot.files import read_json
from coldshot.layout import MODEL_FINGERPRINT, PARAMS, SHOTS_FINGERPRINT
from coldshot.params import load_params
from coldshot.stage import dataset_stage
from coldshot.steps.shot_views import embed_shots
from coldshot.store.tables import read_table

with dataset_stage() as paths:
    params, stored = load_params(PARAMS), read_json(SHOTS_FINGERPRINT)
    embed_shots(
        read_table(paths.manifest),
        params.datasets[paths.name].images,
        stored["shots"],
        stored["seeds"],
        params.fewshot.views,
        Checkpoint.from_json(read_json(MODEL_FINGERPRINT)),
        params.model.precision,
        paths.shot_vectors,
    )
