"""Failures that a user can mend, and how they reach the terminal."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path


class ColdshotError(Exception):
    """A failure whose message names the item, the cause and the mend."""


class BadImageError(ColdshotError):
    """A file that does not decode: the only failure that may skip an image."""


class DamagedOutputError(ColdshotError):
    """A stage's output that fails its checks."""

    def __init__(self, path: Path, cause: object) -> None:
        super().__init__(f"{path} is damaged ({cause})")
        self.path = path


def some(items: Iterable[object], most: int = 5) -> str:
    """The first few items, quoted for a message."""
    quoted = [repr(item) for item in items]
    rest = f" and {len(quoted) - most} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest


@contextmanager
def plain_errors() -> Iterator[None]:
    """End the program with one message, and no traceback, on a failure that is not a bug."""
    try:
        yield
    except (ColdshotError, OSError) as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


def require(output: Path) -> None:
    if not output.exists():
        raise ColdshotError(f"{output} is missing. Run `dvc repro` to make it, or `dvc pull` to fetch it.")
