"""Images to encode through the pool, from a caller's list or from a dataset."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from coldshot.config.views import with_detail
from coldshot.console import say
from coldshot.encoders.inspecting import ReadImages
from coldshot.encoders.pooled import PooledModel
from coldshot.errors import BadImageError, ColdshotError, some
from coldshot.sources.layouts.summary import describe, usable_labels
from coldshot.sources.opening import Origin
from coldshot.sources.pictures import Picture, Pictures
from coldshot.sources.source import AbsentError, Choices, Entry
from coldshot.store.images import Images


class Encoded(NamedTuple):
    """The entries that decoded, and the vectors of each distinct one. `blank` has a row for each entry."""

    entries: list[Entry]
    images: Images
    blank: NDArray[np.bool_] | None


class Batch(NamedTuple):
    """A `strict` batch needs every image. Another skips the bad ones, unless they are most."""

    entries: list[Entry]
    read: ReadImages
    label_names: Mapping[str, str]
    strict: bool

    @classmethod
    def of_pictures(cls, images: Iterable[Picture]) -> Self:
        given = Pictures(images)
        return cls(list(map(Entry, given.names, given.hashes, strict=False)), given.read, {}, strict=True)

    @classmethod
    def of_source(cls, origin: Origin, needs_labels: bool, split: str | None = None) -> Self:
        """Where the classes come from elsewhere, labels only fill a column, and an unclear layout stops nothing."""
        try:
            layout = (opened := origin.open()).layout()
            say(describe(layout, origin.choices, split))
        except ColdshotError as error:
            if needs_labels or origin.choices != Choices() or isinstance(error, AbsentError):
                raise
            opened = origin._replace(choices=Choices(labelled=False)).open()
            say(f"{describe(opened.layout(), Choices())}\nThat is only the plainest reading. {error}")
        entries = usable_labels(opened.entries(), origin.choices.labelled, split)
        if not any(entry.sha256 for entry in entries):
            raise ColdshotError(f"There are no images in {origin}.")
        return cls(entries, opened.read, opened.label_names() if origin.choices.labelled else {}, strict=False)

    def encode(self, model: PooledModel, views: Sequence[str], detail: bool) -> Encoded:
        views = with_detail(views, detail)
        names = {entry.sha256: entry.path for entry in self.entries if entry.sha256}
        done = model.images(names, views, self.read)
        faults = [f"{e.path}: {why}" for e in self.entries if (why := e.problem or done.skipped.get(e.sha256 or ""))]
        if faults and self.strict:
            raise BadImageError(some(faults))
        if 2 * len(faults) > len(self.entries):
            raise BadImageError(f"Most of the images do not decode: {some(faults)}.")
        for fault in faults:
            say(f"skipped {fault}")
        if not self.strict:
            done.say_blanks(names)
            say(f"images: {done.work}")
        kept = [entry for entry in self.entries if entry.sha256 and entry.sha256 not in done.skipped]
        images = Images([sha256 for sha256 in names if sha256 not in done.skipped], views, done.block.span)
        return Encoded(kept, images, np.array([entry.sha256 in done.blank for entry in kept], bool))


def takes_detail(asked: bool | None, model: PooledModel, *batches: Batch | None) -> bool:
    """As asked. If not asked it does, unless that would encode again images that the pool has."""
    if asked is not None:
        return asked
    hashes = {entry.sha256 for batch in batches if batch for entry in batch.entries if entry.sha256}
    if lacks := model.lacks_only_detail(hashes):
        say(
            "The pool has these images without their detail, so this goes without it. To encode them again "
            "and learn more from them, give --detail, or detail=True in Python."
        )
    return not lacks
