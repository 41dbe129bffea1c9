"""Draw a dataset's shots, and store the vectors of a few views of each."""

from coldshot.config.params import load_params
from coldshot.encoders.checkpoint import Checkpoint
from coldshot.files import read_json
from coldshot.project.layout import MODEL_FINGERPRINT, PARAMS, SHOTS_FINGERPRINT
from coldshot.project.stage import dataset_stage
from coldshot.steps.shot_views import embed_shots
from coldshot.store.outputs.tables import read_table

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
