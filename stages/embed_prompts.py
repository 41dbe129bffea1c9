"""Store the vectors of a dataset's prompts."""

from coldshot.embedding import embed_texts
from coldshot.encoders.checkpoint import Checkpoint
from coldshot.files import read_json
from coldshot.layout import MODEL_FINGERPRINT, PARAMS
from coldshot.params import load_params
from coldshot.stage import dataset_stage
from coldshot.store.tables import read_table

with dataset_stage() as paths:
    checkpoint = Checkpoint.from_json(read_json(MODEL_FINGERPRINT))
    embed_texts(read_table(paths.prompts), checkpoint, load_params(PARAMS).model.precision, paths.prompt_vectors)
