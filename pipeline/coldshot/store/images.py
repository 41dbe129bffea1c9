"""Images' vectors, from a store or from memory, a batch at a time."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from coldshot.config.views import DETAIL, with_detail
from coldshot.errors import ColdshotError, some

SCORES_AT_ONCE = 2**23
ROWS_AT_ONCE = 8192  # a shard of a store


class Images:
    """`read(start, stop)` gives rows: one view after another, each with the images in the order of `hashes`.

    If the views are followed by their detail, that is `detail`, which has the same views and the same width.
    """

    def __init__(self, hashes: Sequence[str], views: Sequence[str], read: Callable[[int, int], NDArray[np.float32]]):
        self.hashes, self._read = hashes, read
        self.views: Sequence[str] = [view for view in views if not view.endswith(DETAIL)]
        self.detail: Images | None = None
        if len(self.views) < len(views):
            past = len(self.views) * len(hashes)
            self.detail = Images(hashes, self.views, lambda start, stop: read(past + start, past + stop))

    def batches(self, view: str, width: int, wanted: NDArray[np.bool_] | None = None) -> Iterator[NDArray[np.float32]]:
        """A view's vectors, or only the wanted ones, so few at a time that `width` scores for each fit in memory."""
        if view not in self.views:
            raise ColdshotError(f"The view {view!r} is not stored. These are: {some(map(str, self.views))}.")
        first, step = self.views.index(view) * len(self.hashes), max(1, SCORES_AT_ONCE // width)
        for start in range(0, len(self.hashes), ROWS_AT_ONCE):
            stop = min(start + ROWS_AT_ONCE, len(self.hashes))
            if wanted is not None and not wanted[start:stop].any():
                continue
            vectors = self._read(first + start, first + stop)
            vectors = vectors if wanted is None else vectors[wanted[start:stop]]
            yield from (vectors[at : at + step] for at in range(0, len(vectors), step))

    def held(self) -> Images:
        """The same, read into memory once."""
        views = with_detail(self.views, bool(self.detail))
        rows = self._read(0, len(views) * len(self.hashes))
        return Images(self.hashes, views, lambda start, stop: rows[start:stop])

    def rows(self, hashes: Iterable[str | None]) -> NDArray[np.intp]:
        """Each image's place, or -1 for one that is not here, as it did not decode."""
        return np.array([self._places.get(sha256, -1) for sha256 in hashes], np.intp)

    def take(self, view: str, rows: NDArray[np.intp]) -> NDArray[np.float32]:
        """(n, d), for at least one row."""
        wanted = np.zeros(len(self.hashes), bool)
        wanted[rows] = True
        places: NDArray[np.intp] = wanted.cumsum()[rows] - 1
        return np.concatenate(list(self.batches(view, 1, wanted)))[places]

    def every_view(self, rows: NDArray[np.intp]) -> NDArray[np.float32]:
        """(n, V, d)."""
        return np.stack([self.take(view, rows) for view in self.views], axis=1)

    @cached_property
    def shuffled(self) -> NDArray[np.intp]:
        """The rows in the order of their hashes, which owes nothing to paths, and so nothing to labels."""
        return np.argsort(np.array(self.hashes, "S"))

    @cached_property
    def _places(self) -> dict[str | None, int]:
        return {sha256: row for row, sha256 in enumerate(self.hashes)}
