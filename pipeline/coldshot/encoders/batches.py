"""Running a tower over many images or texts, in checked batches."""

from collections import defaultdict
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import batched, chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL.Image import Image

from coldshot.config import settings
from coldshot.config.views import DETAIL
from coldshot.encoders.inspecting import Report, inspect, inspected
from coldshot.encoders.protocol import ImageTower, TextTower, Tower
from coldshot.errors import ColdshotError
from coldshot.store.block import Block
from coldshot.threads import in_order


class ImageJob(NamedTuple):
    """An image's bytes, and the key of each row that it lacks, by the name of its view."""

    sha256: str
    name: str
    data: bytes
    keys: Mapping[str, bytes]


Blocks = Generator[Block]


class Item(NamedTuple):
    """One input of a tower. `keys` has those of the wanted results: at 0 the vector's, and at 1 the detail's."""

    keys: Mapping[int, bytes]
    name: str
    inputs: Any
    cut: bool = False


def encode_texts(tower: TextTower, texts: Mapping[bytes, str]) -> Blocks:
    with running(tower) as encode:
        yield from encode(text_items(tower, texts))


def text_items(tower: TextTower, texts: Mapping[bytes, str]) -> Iterator[Item]:
    for keys in batched(sorted(texts, key=lambda key: tower.order(texts[key])), tower.pace.batch):
        ids, cut = tower.tokens.split([texts[key] for key in keys])
        yield from map(Item, ({0: key} for key in keys), (repr(texts[key]) for key in keys), ids, cut, strict=False)


def encode_images(load: Callable[[], ImageTower], jobs: Iterator[ImageJob], report: Report) -> Blocks:
    """Encode each job that decodes. Each image is reported before its vectors come."""
    if not (sound := from_first_sound(jobs, report)):
        return
    tower, workers = load(), settings.workers()
    prepare = partial(Preparer(tower.prepare, tower.least_side), report)
    with ThreadPoolExecutor(workers) as threads, running(tower) as encode:
        prepared = in_order(threads, prepare, sound, tower.pace.batch + workers, lambda job: len(job.data))
        yield from encode(chain.from_iterable(prepared))


def from_first_sound(jobs: Iterator[ImageJob], report: Report) -> Iterator[ImageJob] | None:
    """The jobs from the first that decodes. Only then is the model loaded, or a bad file would load it each run."""
    for job in jobs:
        report(job.sha256, found := inspect(job.data, job.name))
        if not found.problem:
            return chain(iter([job]), jobs)  # an iterator lets go of its list, and so of the file's bytes
    return None


@dataclass(frozen=True)
class Preparer:
    """From a job to a tower's inputs. It holds no weights."""

    prepare: Callable[[Image, Sequence[str], str], list[Any]]
    least_side: int | None

    def __call__(self, report: Report, job: ImageJob) -> list[Item]:
        by_view: dict[str, dict[int, bytes]] = defaultdict(dict)
        for view, key in job.keys.items():
            by_view[view.removesuffix(DETAIL)][int(view.endswith(DETAIL))] = key
        with inspected(job.data, job.name, self.least_side) as (image, found):
            report(job.sha256, found)
            if image is None:
                return []
            try:
                inputs = self.prepare(image, list(by_view), job.sha256)
            except MemoryError:
                raise
            except Exception as error:
                raise ColdshotError(f"The model's preprocessing failed on {job.name}: {error!r}") from error
        return [Item(keys, job.name, one) for keys, one in zip(by_view.values(), inputs, strict=True)]


@contextmanager
def running(tower: Tower) -> Iterator[Callable[[Iterable[Item]], Iterator[Block]]]:
    """Yield a function that encodes. Its calls share the threads, and so their CUDA streams and the batch size."""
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
