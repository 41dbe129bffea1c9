"""Store the vectors of a dataset's descriptions."""

from typing import TYPE_CHECKING

from coldshot.encoders.stores import store_texts
from coldshot.project.layout import DatasetPaths
from coldshot.project.model import project_model
from coldshot.store.outputs.tables import read_table

if TYPE_CHECKING:
    from coldshot.config.params import Params

VERSION = 1
READS = ("model.precision",)


def run(paths: DatasetPaths, params: Params) -> None:
    model = project_model(params.model.precision, paths.sentence_vectors)
    store_texts(model, read_table(paths.sentences)["text"].to_pylist(), paths.sentence_vectors)
