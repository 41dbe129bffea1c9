"""Running a tower over many images or texts, in checked batches."""

from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from itertools import batched

import numpy as np
from numpy.typing import NDArray

from coldshot.encoders.preparing import Item, Preparer, Report, from_first_sound, reported
from coldshot.encoders.protocol import ImageTower, TextTower, Tower
from coldshot.errors import ColdshotError
from coldshot.sources.jobs import Job
from coldshot.sources.mapping import work_through
from coldshot.store.block import Block
from coldshot.threads import in_order

Blocks = Generator[Block]


def encode_texts(tower: TextTower, texts: Mapping[bytes, str]) -> Blocks:
    with running(tower) as encode:
        yield from encode(text_items(tower, texts))


def text_items(tower: TextTower, texts: Mapping[bytes, str]) -> Iterator[Item]:
    for keys in batched(sorted(texts, key=lambda key: tower.order(texts[key])), tower.pace.batch):
        ids, cut = tower.tokens.split([texts[key] for key in keys])
        yield from map(Item, ({0: key} for key in keys), (repr(texts[key]) for key in keys), ids, cut, strict=False)


def encode_images(load: Callable[[], ImageTower], jobs: Iterator[Job], count: int, report: Report) -> Blocks:
    """Encode each of about `count` jobs that decodes. Each image is reported before its vectors come."""
    if not (sound := from_first_sound(jobs, report)):
        return
    tower = load()
    prepared = work_through(Preparer(tower.prepare, tower.least_side), sound, count, hurry=tower.pace.on_card)
    with closing(prepared), running(tower) as encode:
        yield from encode(reported(prepared, report))


@contextmanager
def running(tower: Tower) -> Iterator[Callable[[Iterable[Item]], Iterator[Block]]]:
    """Yield a function that encodes. Its calls share the threads and the batch size."""
    from coldshot.encoders.streams import model_threads  # it imports torch

    checked, pace = _Checked(tower), tower.pace
    with model_threads(pace) as threads:
        yield lambda items: in_order(threads, checked.block, batched(items, pace.batch), 2 * pace.streams)


class _Checked:
    """A batch that fails is halved, as are all later ones. That gets past a full GPU, or finds the item at fault."""

    def __init__(self, tower: Tower) -> None:
        self._tower, self._most = tower, tower.pace.batch

    def block(self, batch: Sequence[Item]) -> Block:
        wanted = [(row, part, key) for row, item in enumerate(batch) for part, key in item.keys.items()]
        rows, parts, keys = map(list, zip(*wanted, strict=True))
        cut = np.array([batch[row].cut for row in rows])
        return Block(keys, self._vectors(batch)[rows, parts], cut, self._tower.logits)

    def _vectors(self, batch: Sequence[Item]) -> NDArray[np.float32]:
        if len(batch) <= self._most:
            try:
                vectors = self._tower.encode([item.inputs for item in batch])
            except Exception as error:
                if len(batch) == 1:
                    raise ColdshotError(f"The model failed on {batch[0].name}: {error!r}") from error
                self._most = min(self._most, (len(batch) + 1) // 2)
            else:
                return _sound(vectors, batch)
        return np.concatenate([self._vectors(part) for part in batched(batch, self._most)])


def _sound(vectors: NDArray[np.float32], batch: Sequence[Item]) -> NDArray[np.float32]:
    """As (n, parts, d)."""
    if vectors.ndim == 2:
        vectors = vectors[:, None]
    if len(faults := np.flatnonzero(~np.isfinite(vectors).all(axis=(1, 2)) | ~vectors[:, 0].any(axis=1))):
        raise ColdshotError(
            f"The model gave NaN, infinity or only zeros for {batch[faults[0]].name}. "
            "Try the precision `exact`; if that fails too, the weights are at fault."
        )
    return vectors
