"""Store the vectors of the images to label, in each view, and a thumbnail of each."""

from typing import TYPE_CHECKING

from coldshot.config.views import labelling_views, with_detail
from coldshot.dataset.embedding import embed_images
from coldshot.dataset.thumbnails import make_thumbnails
from coldshot.files import read_json
from coldshot.project.layout import DatasetPaths
from coldshot.project.model import project_model
from coldshot.sources.opening import Origin
from coldshot.store.outputs.tables import read_table

if TYPE_CHECKING:
    from coldshot.config.params import Params

VERSION = 1
READS = ("model.precision", "model.detail", "confidence.views")


def run(paths: DatasetPaths, params: Params) -> None:
    # Where the images lie changes no result, so the stage does not depend on this fingerprint.
    manifest, source = read_table(paths.manifest), Origin.of(read_json(paths.images_fingerprint))
    model = project_model(params.model.precision, paths.image_vectors)
    views = with_detail(labelling_views(params.confidence.views), params.model.detail)
    done = embed_images(model, manifest, source, views, paths.image_vectors)
    make_thumbnails(manifest, source, done.inspections, done.thumbnails, paths.thumbnails)
