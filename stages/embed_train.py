"""Store the plain vector of each labelled training image, up to `fewshot.max_train` of a class."""

from typing import TYPE_CHECKING

from coldshot.config.views import View, with_detail
from coldshot.dataset.embedding import embed_shots, say_cost_of_training_images
from coldshot.dataset.shots import TRAIN_SEED
from coldshot.files import read_json
from coldshot.project import layout
from coldshot.project.layout import DatasetPaths
from coldshot.project.model import project_model
from coldshot.sources.opening import Origin
from coldshot.store.outputs.tables import read_table

if TYPE_CHECKING:
    from coldshot.config.params import Params

VERSION = 1
READS = ("model.precision", "model.detail")


def run(paths: DatasetPaths, params: Params) -> None:
    manifest, source = read_table(paths.manifest), Origin.of(read_json(paths.images_fingerprint))
    wanted = read_json(layout.TRAIN_FINGERPRINT)  # empty where `fewshot.shots` leaves the train split unused
    most = wanted.get("max_train", 0)
    if wanted:
        say_cost_of_training_images(manifest, most)
    model, views = (
        project_model(params.model.precision, paths.train_vectors),
        with_detail([View.RAW], params.model.detail),
    )
    embed_shots(
        model, manifest, source, len(manifest) if most is None else most, [TRAIN_SEED], views, paths.train_vectors
    )
