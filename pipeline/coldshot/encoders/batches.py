"""Running a tower over many images or texts, in checked batches."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import chain, islice
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from coldshot import settings
from coldshot.data.decode import decode
from coldshot.encoders.protocol import ImageTower, TextTower, Tower
from coldshot.errors import BadImageError, ColdshotError
from coldshot.store.segment import Block

T = TypeVar("T")


class ImageJob(NamedTuple):
    """An image's bytes, and the key of each view that it lacks."""

    sha256: str
    name: str
    data: bytes
    keys: Mapping[str, bytes]


Skip = Callable[[ImageJob, str], None]


class _Item(NamedTuple):
    key: bytes
    name: str
    inputs: Any
    cut: bool = False


def encode_texts(tower: TextTower, texts: Mapping[bytes, str]) -> Iterator[Block]:
    def items() -> Iterator[_Item]:
        for keys in _batched(sorted(texts, key=lambda key: tower.order(texts[key])), tower.pace.batch):
            ids, cut = tower.tokens.split([texts[key] for key in keys])
            yield from map(_Item, keys, (repr(texts[key]) for key in keys), ids, cut)

    return _encode(tower, items())


def encode_images(load: Callable[[], ImageTower], jobs: Iterator[ImageJob], skip: Skip) -> Iterator[Block]:
    """Encode each job that decodes. The model is loaded only once one does, or a bad file would load it each run."""
    for job in jobs:
        try:
            decode(job.data, least_side=1)
        except BadImageError as error:
            skip(job, str(error))
            continue
        from coldshot.encoders.streams import in_order  # it imports torch

        tower, workers = load(), settings.workers()
        with ThreadPoolExecutor(workers) as threads:
            ahead = tower.pace.batch + workers
            prepared = in_order(threads, partial(_prepare, tower, skip), chain([job], jobs), ahead)
            yield from _encode(tower, chain.from_iterable(prepared))


def _prepare(tower: ImageTower, skip: Skip, job: ImageJob) -> list[_Item]:
    try:
        inputs = tower.prepare(decode(job.data, tower.least_side), list(job.keys), job.sha256)
    except BadImageError as error:
        skip(job, str(error))
        return []
    except MemoryError:
        raise ColdshotError(f"Memory ran out while decoding {job.name}. Lower COLDSHOT_WORKERS.") from None
    except Exception as error:
        raise ColdshotError(f"The model's preprocessing failed on {job.name}: {error!r}") from error
    return [_Item(key, job.name, one) for key, one in zip(job.keys.values(), inputs, strict=True)]


def _encode(tower: Tower, items: Iterable[_Item]) -> Iterator[Block]:
    from coldshot.encoders.streams import in_order, model_threads

    with model_threads(tower.pace) as threads:
        yield from in_order(threads, _Checked(tower).block, _batched(items, tower.pace.batch), 2 * tower.pace.streams)


class _Checked:
    """A batch that fails is halved, as are all later ones. That gets past a full GPU, or finds the item at fault."""

    def __init__(self, tower: Tower) -> None:
        self._tower, self._most = tower, tower.pace.batch

    def block(self, batch: Sequence[_Item]) -> Block:
        cut = np.array([item.cut for item in batch])
        return Block([item.key for item in batch], self._vectors(batch), cut, self._tower.logits)

    def _vectors(self, batch: Sequence[_Item]) -> NDArray[np.float32]:
        if len(batch) <= self._most:
            try:
                vectors = self._tower.encode([item.inputs for item in batch])
            except Exception as error:
                if len(batch) == 1:
                    raise ColdshotError(f"The model failed on {batch[0].name}: {error!r}") from error
                self._most = min(self._most, (len(batch) + 1) // 2)
            else:
                return _sound(vectors, batch)
        return np.concatenate([self._vectors(part) for part in _batched(batch, self._most)])


def _sound(vectors: NDArray[np.float32], batch: Sequence[_Item]) -> NDArray[np.float32]:
    if vectors.ndim != 2:
        raise ColdshotError(f"The model gave an array of shape {vectors.shape[1:]} for {batch[0].name}, no vector.")
    if len(faults := np.flatnonzero(~np.isfinite(vectors).all(axis=1) | ~vectors.any(axis=1))):
        raise ColdshotError(
            f"The model gave NaN, infinity or only zeros for {batch[faults[0]].name}. "
            "Try the precision `exact`; if that fails too, the weights are at fault."
        )
    return vectors


def _batched(items: Iterable[T], size: int) -> Iterator[list[T]]:
    stream = iter(items)
    while batch := list(islice(stream, size)):
        yield batch
