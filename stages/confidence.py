"""Flag the images whose class changes with the templates or the view."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from coldshot.classifier.prompts import Prompts
from coldshot.config.views import View
from coldshot.console import say
from coldshot.methods.arrays import Floats
from coldshot.methods.hierarchy.consistency import disagree, template_sets, union, votes
from coldshot.project.layout import DatasetPaths
from coldshot.project.outputs import Outputs
from coldshot.store.images import Images
from coldshot.store.outputs.tables import write_table

if TYPE_CHECKING:
    from coldshot.config.params import Params

READS = ("prompts.ensemble", "confidence.template_sets", "confidence.views")


def run(paths: DatasetPaths, params: Params) -> None:
    outputs, wanted = Outputs(paths, params.prompts.ensemble), params.confidence
    write_table(paths.flags, flag_images(outputs.prompts, outputs.images, wanted.template_sets, wanted.views))


def flag_images(prompts: Prompts, images: Images, count: int | None, views: Sequence[str]) -> pa.Table:
    """A column for each test, true where an image fails it: `templates`, each view, `views`, and `any`."""

    def ask(view: str, classifiers: list[Floats]) -> NDArray[np.int32]:
        return np.concatenate([votes(batch, classifiers) for batch in images.batches(view, prompts.count)])

    sets = template_sets(prompts.members["bare"], prompts.members["templates"], count)
    if count and len(sets) < count:
        say(f"`confidence.template_sets` is {count}, but the templates make only {len(sets)}.")
    bare = prompts.class_vectors(prompts.members["bare"])
    raw = ask(View.RAW, [bare, *map(prompts.class_vectors, sets)])
    by_view = {view: ask(view, [bare])[:, 0] != raw[:, 0] for view in views}
    flags = {"templates": disagree(raw[:, 1:]), **by_view}
    if by_view:
        flags["views"] = union(list(by_view.values()))
    return pa.table({"sha256": images.hashes, **flags, "any": union(list(flags.values()))})
