"""From an image's bytes to a tower's inputs. Threads, other processes and Ray's tasks run this, without the weights."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, NamedTuple

from PIL.Image import Image

from coldshot.config.views import DETAIL
from coldshot.encoders.inspecting import inspect, inspected
from coldshot.errors import ColdshotError
from coldshot.sources.jobs import Job, at_hand
from coldshot.sources.thumbnail import thumbnail
from coldshot.store.inspections import Inspection


class Wanted(NamedTuple):
    """The `about` of an image's job. `keys` has the key of each row that it lacks, by the name of its view."""

    name: str
    keys: Mapping[str, bytes]
    thumbnail: bool


class Item(NamedTuple):
    """One input of a tower. `keys` has those of the wanted results: at 0 the vector's, and at 1 the detail's."""

    keys: Mapping[int, bytes]
    name: str
    inputs: Any
    cut: bool = False


class Finding(NamedTuple):
    """What reading an image gave, besides the tower's inputs."""

    sha256: str
    inspection: Inspection
    thumbnail: bytes | None = None


Report = Callable[[Finding], None]


@dataclass(frozen=True)
class Preparer:
    prepare: Callable[[Image, Sequence[str], str], list[Any]]
    least_side: int | None

    def __call__(self, sha256: str, data: bytes, wanted: Wanted) -> tuple[Finding, list[Item]]:
        by_view: dict[str, dict[int, bytes]] = defaultdict(dict)
        for view, key in wanted.keys.items():
            by_view[view.removesuffix(DETAIL)][int(view.endswith(DETAIL))] = key
        with inspected(data, wanted.name, self.least_side) as (image, found):
            if image is None:
                return Finding(sha256, found), []
            try:
                inputs = self.prepare(image, list(by_view), sha256)
            except MemoryError:
                raise
            except Exception as error:
                raise ColdshotError(f"The model's preprocessing failed on {wanted.name}: {error!r}") from error
        del image  # the thumbnail is decoded at its own size
        items = [Item(keys, wanted.name, one) for keys, one in zip(by_view.values(), inputs, strict=True)]
        return Finding(sha256, found, thumbnail(data) if wanted.thumbnail else None), items


def reported(prepared: Iterable[tuple[Finding, list[Item]]], report: Report) -> Iterator[Item]:
    for finding, items in prepared:
        report(finding)
        yield from items


def from_first_sound(jobs: Iterator[Job], report: Report) -> Iterator[Job] | None:
    """The jobs from the first that decodes. Only then is the model loaded, or a bad file would load it each run."""
    for job in jobs:
        for sha256, data, wanted in at_hand([job]):
            report(finding := Finding(*inspect(sha256, data, wanted.name)))
            if not finding.inspection.problem:
                return chain(iter([job]), jobs)  # an iterator lets go of its list, and so of the file's bytes
    return None
