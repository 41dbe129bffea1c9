"""Store the vectors of a dataset's descriptions."""

from coldshot.config.params import load_params
from coldshot.encoders.checkpoint import Checkpoint
from coldshot.files import read_json
from coldshot.project.layout import MODEL_FINGERPRINT, PARAMS
from coldshot.project.stage import dataset_stage
from coldshot.steps.embedding import stage_model, store_texts
from coldshot.store.outputs.tables import read_table

with dataset_stage() as paths:
    checkpoint = Checkpoint.from_json(read_json(MODEL_FINGERPRINT))
    model = stage_model(checkpoint, load_params(PARAMS).model.precision, paths.sentence_vectors)
    store_texts(model, read_table(paths.sentences)["text"].to_pylist(), paths.sentence_vectors)
