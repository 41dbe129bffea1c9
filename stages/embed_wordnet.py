"""Store the vectors of the phrases that re-ranking uses."""

from coldshot.encoders.checkpoint import Checkpoint
from coldshot.files import read_json
from coldshot.layout import MODEL_FINGERPRINT, PARAMS
from coldshot.params import load_params
from coldshot.stage import dataset_stage
from coldshot.steps.phrasing import embed_phrases
from coldshot.store.tables import read_table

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
