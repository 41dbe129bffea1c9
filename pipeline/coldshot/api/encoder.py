"""`coldshot.Encoder`: vectors for a script or a notebook, through the same pool as the pipeline."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from coldshot.config.views import View, with_detail
from coldshot.encoders.checkpoint import Checkpoint
from coldshot.encoders.pooled import PooledModel
from coldshot.errors import BadImageError, ColdshotError, some
from coldshot.sources.pictures import InputTypeError, PathLike, Picture, Pictures, refuse_lone
from coldshot.store.block import Block, Shelf
from coldshot.store.pool.pool import Pool

PoolChoice = PathLike | bool | None  # a place, False for no pool, or else the machine's own


class NoPool(Pool):
    """It has nothing and keeps nothing, for a service that sees each image once."""

    def __init__(self) -> None:
        super().__init__("memory://coldshot-no-pool")

    @contextmanager
    def writer(self, shelf: Shelf, model_name: str | None = None) -> Iterator[Callable[[Block], None]]:
        yield lambda _: None


def pooled_model(
    checkpoint: Checkpoint, precision: str, device: str | None = None, pool: PoolChoice = None
) -> PooledModel:
    chosen = NoPool() if pool is False else Pool(None if pool is True or not pool else os.fspath(pool))
    return PooledModel(checkpoint, check_precision(precision), chosen, device=device)


def check_precision(precision: str) -> str:
    if precision not in ("fast", "exact"):
        raise ColdshotError(f"The precision must be 'fast' or 'exact', not {precision!r}.")
    return precision


class Encoder:
    """Turns images and texts into float32 vectors, which keep their norms.

    `model` is a name on the Hugging Face Hub or a folder. It is loaded only when a vector is not in the pool.
    `device` and `pool` override COLDSHOT_DEVICE and COLDSHOT_POOL, and `pool=False` stores nothing.
    Threads may share one.
    """

    def __init__(
        self,
        model: PathLike,
        precision: Literal["fast", "exact"] = "fast",
        *,
        revision: str | None = None,
        device: str | None = None,
        pool: PoolChoice = None,
    ) -> None:
        check_precision(precision)  # before a download
        self._model = pooled_model(Checkpoint.resolve(os.fspath(model), revision), precision, device, pool)

    def embed_images(self, paths: Iterable[Picture], flip: bool = False, detail: bool = False) -> NDArray[np.float32]:
        """An (n, d) array with a row for each image, mirrored left to right if `flip`.

        With `detail` it is (n, 2, d): each vector, and what the tower's inner layers make of the image.
        An image is a path, the bytes of a file, an open file, a PIL image or an array.
        One that does not decode is an error, raised once the others are in the pool.
        """
        given, view = Pictures(paths), View.FLIPPED if flip else View.RAW
        names = dict(zip(given.hashes, given.names, strict=True))
        done = self._model.images(names, views := with_detail([view], detail), given.read)
        if done.skipped:
            raise BadImageError(some(f"{names[sha256]}: {reason}" for sha256, reason in done.skipped.items()))
        keys = [self._model.image_key(s, row, done.inspections[s].since) for s in given.hashes for row in views]
        rows = self._in_order(done.block, keys)
        return rows.reshape(-1, 2, rows.shape[1]) if detail else rows

    def embed_texts(self, strings: Iterable[str]) -> NDArray[np.float32]:
        """An (n, d) array with a row for each string. One past the token limit is cut there, and named on stderr."""
        refuse_lone(strings, "strings")
        texts = list(strings)
        if others := [type(text).__name__ for text in texts if not isinstance(text, str)]:
            raise InputTypeError(f"Each text must be a string, and one is of the type {others[0]}.")
        block = self._model.texts(texts).block
        return self._in_order(block, [self._model.text_key(text) for text in texts])

    def _in_order(self, block: Block, keys: Sequence[bytes]) -> NDArray[np.float32]:
        if not keys:  # only a vector can tell the width
            return self.embed_texts([""])[:0]
        rows = {key: row for row, key in enumerate(block.keys)}
        return block.vectors[[rows[key] for key in keys]]
