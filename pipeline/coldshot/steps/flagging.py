"""The confidence stage: which images get another class from other templates, or in another view."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from coldshot.config.views import View
from coldshot.console import say
from coldshot.methods.arrays import Floats
from coldshot.methods.hierarchy.consistency import disagree, template_sets, union, votes
from coldshot.steps.stored import Images, Prompts


def flag_images(prompts: Prompts, images: Images, count: int | None, views: Sequence[str]) -> pa.Table:
    """A column for each test, true where an image fails it: `templates`, each view, `views`, and `any`."""

    def ask(view: View, classifiers: list[Floats]) -> NDArray[np.int32]:
        return np.concatenate([votes(batch, classifiers) for batch in images.batches(view, prompts.count)])

    sets = template_sets(prompts.members["bare"], prompts.members["templates"], count)
    if count and len(sets) < count:
        say(f"`confidence.template_sets` is {count}, but the templates make only {len(sets)}.")
    bare = prompts.classifier(prompts.members["bare"])
    raw = ask(View.RAW, [bare, *map(prompts.classifier, sets)])
    by_view = {view: ask(View(view), [bare])[:, 0] != raw[:, 0] for view in views}
    flags = {"templates": disagree(raw[:, 1:]), **by_view}
    if by_view:
        flags["views"] = union(list(by_view.values()))
    return pa.table({"sha256": images.hashes, **flags, "any": union(list(flags.values()))})
