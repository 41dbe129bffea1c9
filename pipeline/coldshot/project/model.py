"""The model that a project's embed stages use."""

from pathlib import Path

from coldshot.encoders.checkpoint import Checkpoint
from coldshot.encoders.pooled import PooledModel
from coldshot.encoders.stores import stage_model
from coldshot.files import read_json
from coldshot.project import layout


def project_model(precision: str, output: Path) -> PooledModel:
    return stage_model(Checkpoint.from_json(read_json(layout.MODEL_FINGERPRINT)), precision, output)
