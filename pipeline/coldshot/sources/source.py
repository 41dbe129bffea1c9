"""What every kind of dataset offers."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Protocol, Self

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


class Choices(NamedTuple):
    """What the user says of a dataset's layout. Each is a dataset's key in params.yaml, and a flag."""

    labelled: bool = True
    folders: str | None = None  # what each level of folders is, as in split/class
    metadata: str | None = None  # the label files among the images, as a name or a glob
    label_column: str | None = None

    @classmethod
    def of(cls, values: Mapping[str, Any]) -> Self:
        return cls(**{key: values[key] for key in cls._fields if key in values})


def flag(key: str, value: object) -> str:
    """How to make a choice, for a message."""
    return f"`--{key.replace('_', '-')} {value}` (`{key}: {value}` in params.yaml)"


NO_LABELS = "`--unlabelled` (`labelled: false` in params.yaml)"
UNREAD = "unread"  # in place of a hash that has not been taken yet


class Layout(NamedTuple):
    """What was taken for splits and labels."""

    entries: list[Entry]  # whose hashes may be UNREAD
    names: dict[str, str]  # that the dataset itself gives to its labels
    origin: str  # of the labels, for a message
    notes: Sequence[str] = ()  # on what may be a slip
    left_out: Mapping[str, int] = {}  # how many files of each ending are neither images nor labels


class Source(Protocol):
    def layout(self) -> Layout:
        """The splits and the labels. A folder tells them without reading its images."""

    def is_quick(self) -> bool:
        """Whether `layout` takes little time."""

    def fingerprint(self) -> str:
        """A hash that changes whenever `entries` or `label_names` would, and is quick to get a second time."""

    def entries(self) -> list[Entry]:
        """Every image, in an order that is the same on every machine."""

    def label_names(self) -> dict[str, str]:
        """The names that the dataset itself gives to its labels, if any."""

    def read(self, wanted: Collection[str]) -> Iterator[tuple[str, bytes]]:
        """The hash and the bytes of each wanted image that is there, once each."""
