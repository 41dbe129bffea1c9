"""What every kind of dataset offers."""

from collections.abc import Collection, Iterator
from typing import NamedTuple, Protocol

MAX_FILE_BYTES = 2**30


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
