"""Draw a dataset's shots, and store the vectors of a few views of each."""

from typing import TYPE_CHECKING

from coldshot.config.views import training_views, with_detail
from coldshot.dataset.embedding import embed_shots
from coldshot.files import read_json
from coldshot.project import layout
from coldshot.project.layout import DatasetPaths
from coldshot.project.model import project_model
from coldshot.sources.opening import Origin
from coldshot.store.outputs.tables import read_table

if TYPE_CHECKING:
    from coldshot.config.params import Params

VERSION = 1
READS = ("model.precision", "model.detail", "fewshot.views")


def run(paths: DatasetPaths, params: Params) -> None:
    manifest, source = read_table(paths.manifest), Origin.of(read_json(paths.images_fingerprint))
    model, stored = project_model(params.model.precision, paths.shot_vectors), read_json(layout.SHOTS_FINGERPRINT)
    views = with_detail(training_views(params.fewshot.views), params.model.detail)
    embed_shots(model, manifest, source, stored["shots"], stored["seeds"], views, paths.shot_vectors)
