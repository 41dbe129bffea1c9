"""Running towers over many images or texts, in checked batches."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from coldshot import settings
from coldshot.data.decode import decode
from coldshot.encoders.protocol import Towers
from coldshot.errors import BadImageError, ColdshotError
from coldshot.store.segment import Block

T = TypeVar("T")


class ImageJob(NamedTuple):
    """An image's bytes, and the key of each view that it lacks."""

    sha256: str
    name: str
    data: bytes
    keys: Mapping[str, bytes]


class _Item(NamedTuple):
    key: bytes
    name: str
    inputs: Any


def encode_texts(towers: Towers, texts: Mapping[bytes, str]) -> Iterator[Block]:
    # Texts of like length share a batch, so that there is little padding.
    items = sorted((_Item(key, repr(text), text) for key, text in texts.items()), key=lambda item: len(item.inputs))
    for batch in _batched(items, towers.text_batch):
        vectors = _checked(towers.encode_texts, batch)
        cut = np.array(towers.is_cut([item.inputs for item in batch]))
        yield Block([item.key for item in batch], vectors, cut, towers.logits)


def encode_images(
    load: Callable[[], Towers], jobs: Iterator[ImageJob], skip: Callable[[ImageJob, str], None]
) -> Iterator[Block]:
    """Encode each job that decodes. The model is loaded only once one does, or a bad file would load it each run."""
    for job in jobs:
        try:
            image = decode(job.data)
        except BadImageError as error:
            skip(job, str(error))
            continue
        towers = load()
        first = _prepare(towers, job, image)  # in this thread, so that the preprocessing is set up just once
        for batch in _batched(_prepare_ahead(towers, first, jobs, skip), towers.image_batch):
            vectors = _checked(towers.encode_images, batch)
            yield Block([item.key for item in batch], vectors, np.zeros(len(batch), bool), towers.logits)


def _prepare_ahead(
    towers: Towers, first: list[_Item], jobs: Iterator[ImageJob], skip: Callable[[ImageJob, str], None]
) -> Iterator[_Item]:
    """Decode a batch ahead of the model, in order. Threads suffice, since Pillow releases the GIL.

    Unlike processes, they need no shared memory and cannot outlive the stage.
    """
    workers = settings.workers()
    ahead: deque[tuple[ImageJob, Future[list[_Item]]]] = deque()
    threads = ThreadPoolExecutor(workers)
    try:
        yield from first
        while True:
            for job in islice(jobs, towers.image_batch + workers - len(ahead)):
                future = threads.submit(lambda job: _prepare(towers, job, decode(job.data)), job)
                ahead.append((job._replace(data=b""), future))
            if not ahead:
                return
            job, future = ahead.popleft()
            try:
                yield from future.result()
            except BadImageError as error:
                skip(job, str(error))
            except MemoryError:
                raise ColdshotError(f"Memory ran out while decoding {job.name}. Lower COLDSHOT_WORKERS.") from None
    finally:
        threads.shutdown(cancel_futures=True)


def _prepare(towers: Towers, job: ImageJob, image: Any) -> list[_Item]:
    try:
        inputs = towers.prepare(image, list(job.keys), job.sha256)
    except (ColdshotError, MemoryError):
        raise
    except Exception as error:
        raise ColdshotError(f"The model's preprocessing failed on {job.name}: {error!r}") from error
    return [_Item(key, job.name, one) for key, one in zip(job.keys.values(), inputs, strict=True)]


def _checked(encode: Callable[[list[Any]], NDArray[np.float32]], batch: Sequence[_Item]) -> NDArray[np.float32]:
    """A batch's vectors. One that fails is halved, which gets past a full GPU, or else finds the item at fault."""
    try:
        vectors = encode([item.inputs for item in batch])
    except ColdshotError:
        raise
    except Exception as error:
        if len(batch) == 1:
            raise ColdshotError(f"The model failed on {batch[0].name}: {error!r}") from error
    else:
        if vectors.ndim != 2:
            raise ColdshotError(f"The model gave an array of shape {vectors.shape[1:]} for {batch[0].name}, no vector.")
        if len(faults := np.flatnonzero(~np.isfinite(vectors).all(axis=1) | ~vectors.any(axis=1))):
            raise ColdshotError(
                f"The model gave NaN, infinity or only zeros for {batch[faults[0]].name}. "
                "Try the precision `exact`; if that fails too, the weights are at fault."
            )
        return vectors
    half = len(batch) // 2
    return np.concatenate([_checked(encode, batch[:half]), _checked(encode, batch[half:])])


def _batched(items: Iterable[T], size: int) -> Iterator[list[T]]:
    stream = iter(items)
    while batch := list(islice(stream, size)):
        yield batch
