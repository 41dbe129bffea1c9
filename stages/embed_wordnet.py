"""Store the vectors of the phrases that re-ranking uses."""

from coldshot.config.params import load_params
from coldshot.encoders.checkpoint import Checkpoint
from coldshot.files import read_json
from coldshot.project.layout import MODEL_FINGERPRINT, PARAMS
from coldshot.project.stage import dataset_stage
from coldshot.steps.phrasing import embed_phrases
from coldshot.store.outputs.tables import read_table

with dataset_stage() as paths:
    params = load_params(PARAMS)
    embed_phrases(
        read_table(paths.classes),
        read_table(paths.relatives),
        read_json(paths.templates_fingerprint)["templates"],
        params.hierarchy,
        Checkpoint.from_json(read_json(MODEL_FINGERPRINT)),
        params.model.precision,
        paths.wordnet_vectors,
    )
