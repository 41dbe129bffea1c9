"""What every kind of dataset offers."""

from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple, Protocol

from coldshot.errors import ColdshotError

MAX_FILE_BYTES = 2**30
TOO_LARGE = f"larger than {MAX_FILE_BYTES >> 30} GB"


class AbsentError(ColdshotError):
    """Images that this machine lacks or cannot reach. A teammate's may have them."""


class File(NamedTuple):
    """An image's file, or a shard."""

    path: str  # from the dataset's root, with forward slashes
    location: Path
    stamp: str | None = None  # at a URL: its size, and its ETag or time, if the server tells
    size: int | None = None
    problem: str | None = None


class Entry(NamedTuple):
    """One image. A file that cannot be read has a problem in place of a hash."""

    path: str
    sha256: str | None
    split: str = ""
    label: str | None = None
    problem: str | None = None


class Source(Protocol):
    def fingerprint(self) -> str:
        """A hash that changes whenever `entries` or `label_names` would, and is quick to get a second time."""

    def entries(self) -> list[Entry]:
        """Every image, in an order that is the same on every machine."""

    def label_names(self) -> dict[str, str]:
        """The names that the dataset itself gives to its labels, if any."""

    def read(self, wanted: Collection[str]) -> Iterator[tuple[str, bytes]]:
        """The hash and the bytes of each wanted image that is there, once each."""
