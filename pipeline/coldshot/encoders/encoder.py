"""`coldshot.Encoder`: vectors for a script or a notebook, through the same pool as the pipeline."""

import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from coldshot.encoders.checkpoint import Checkpoint
from coldshot.encoders.pooled import PooledModel
from coldshot.encoders.views import View
from coldshot.errors import BadImageError, ColdshotError, some
from coldshot.hashing import hash_bytes, hash_file
from coldshot.store.pool import Pool
from coldshot.store.segment import Block

PathLike = str | os.PathLike[str]


class Encoder:
    """Turns images and texts into float32 vectors, which keep their norms.

    `model` is a name on the Hugging Face Hub or a folder. It is loaded only when a vector is not in the pool.
    `device` and `pool` override COLDSHOT_DEVICE and COLDSHOT_POOL.
    """

    def __init__(
        self,
        model: PathLike,
        precision: Literal["fast", "exact"] = "fast",
        *,
        revision: str | None = None,
        device: str | None = None,
        pool: PathLike | None = None,
    ) -> None:
        if precision not in ("fast", "exact"):
            raise ColdshotError(f"The precision must be 'fast' or 'exact', not {precision!r}.")
        checkpoint = Checkpoint.resolve(os.fspath(model), revision)
        self._model = PooledModel(checkpoint, precision, Pool(os.fspath(pool) if pool else None), device=device)

    def embed_images(self, paths: Iterable[PathLike], flip: bool = False) -> NDArray[np.float32]:
        """An (n, d) array with a row for each file, mirrored left to right if `flip`.

        A file that does not decode is an error, raised once the others are in the pool.
        """
        _refuse_lone(paths, "paths")
        files = [Path(path) for path in paths]
        try:
            hashes = [hash_file(file) for file in files]
        except OSError as error:
            raise ColdshotError(f"The image {error.filename} cannot be read: {error.strerror}.") from None
        by_hash = dict(zip(hashes, files, strict=True))

        def read(wanted: Collection[str]) -> Iterator[tuple[str, bytes]]:
            for sha256 in wanted:
                if hash_bytes(data := by_hash[sha256].read_bytes()) == sha256:
                    yield sha256, data

        view = View.FLIPPED if flip else View.RAW
        done = self._model.images({sha256: str(file) for sha256, file in by_hash.items()}, [view], read)
        if done.skipped:
            raise BadImageError(some(f"{by_hash[sha256]}: {reason}" for sha256, reason in done.skipped.items()))
        return self._in_order(done.block, [self._model.image_key(sha256, view) for sha256 in hashes])

    def embed_texts(self, strings: Iterable[str]) -> NDArray[np.float32]:
        """An (n, d) array with a row for each string. One past the token limit is cut there, and named on stderr."""
        _refuse_lone(strings, "strings")
        texts = list(strings)
        block = self._model.texts(texts).block
        return self._in_order(block, [self._model.text_key(text) for text in texts])

    def _in_order(self, block: Block, keys: Sequence[bytes]) -> NDArray[np.float32]:
        if not keys:  # only a vector can tell the width
            return self.embed_texts([""])[:0]
        rows = {key: row for row, key in enumerate(block.keys)}
        return block.vectors[[rows[key] for key in keys]]


def _refuse_lone(items: object, what: str) -> None:
    if isinstance(items, str | os.PathLike):
        raise TypeError(f"Pass a list of {what}, such as [{items!r}].")
