"""Store the vectors of a dataset's prompts."""

from typing import TYPE_CHECKING

from coldshot.classifier.alike import warn_of_names_that_read_alike
from coldshot.classifier.prompts import Prompts, TextVectors
from coldshot.encoders.stores import store_texts
from coldshot.project.layout import DatasetPaths
from coldshot.project.model import project_model
from coldshot.store.outputs.tables import read_table

if TYPE_CHECKING:
    from coldshot.config.params import Params

VERSION = 1
READS = ("model.precision",)


def run(paths: DatasetPaths, params: Params) -> None:
    model = project_model(params.model.precision, paths.prompt_vectors)
    table = read_table(paths.prompts)
    texts = list(dict.fromkeys(table["text"].to_pylist()))
    block = store_texts(model, texts, paths.prompt_vectors)
    names = table["text"].filter(table["method"].to_numpy() == "bare").to_pylist()
    warn_of_names_that_read_alike(Prompts(table, TextVectors(texts, block.vectors, block.logits.scale)), names)
