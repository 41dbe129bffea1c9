"""The frame around each script in stages/."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from coldshot.errors import ColdshotError, DamagedOutputError, plain_errors
from coldshot.project.layout import DatasetPaths
from coldshot.store.dvc.cache import evict


@contextmanager
def dataset_stage() -> Iterator[DatasetPaths]:
    """Yield the paths of the dataset that the command line names."""
    with plain_errors():
        if len(sys.argv) != 2:
            raise ColdshotError(f"{sys.argv[0]} takes one dataset's name. `dvc repro` runs it for you.")
        try:
            yield DatasetPaths(sys.argv[1])
        except DamagedOutputError as error:
            evict(error.path)
            raise ColdshotError(
                f"{error}, and has been removed, from DVC's cache too. "
                "Run `dvc repro` to make it again, or `dvc pull` to fetch it."
            ) from None
