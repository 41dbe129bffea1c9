"""The pictures that the page shows: from the images where this machine has them, and else from their thumbnails."""

import io
import threading
from collections.abc import Collection
from functools import cached_property

from coldshot.console import say
from coldshot.dataset.thumbnails import read_thumbnails
from coldshot.errors import ColdshotError
from coldshot.files import read_json
from coldshot.project.layout import DatasetPaths
from coldshot.sources.jobs import LocalFiles
from coldshot.sources.opening import Origin
from coldshot.sources.source import Source
from coldshot.sources.thumbnail import reduced

SIDES = {"small": 400, "large": 1600, "original": 16_000}  # browsers show nothing much larger than the last
MOST_KEPT_BYTES = 2**29


class Originals:
    """Threads may share one."""

    def __init__(self, paths: DatasetPaths) -> None:
        self._paths, self._reading = paths, threading.Lock()
        self._kept: dict[str, bytes] = {}
        self.expected: Collection[str] = ()  # the hashes that the page will ask for next

    def picture(self, sha256: str, size: str) -> tuple[bytes, str] | None:
        """Its bytes and their media type. It is decoded as for the model, so no file reaches the browser as it is."""
        try:
            if data := self._read(sha256):
                reduced(data, SIDES[size]).save(buffer := io.BytesIO(), "JPEG", quality=92, subsampling=0)
                return buffer.getvalue(), "image/jpeg"
        except (ColdshotError, OSError) as error:
            say(f"A thumbnail stands in for an image: {error}")
        return (small, "image/webp") if (small := self._thumbnails.get(sha256)) else None

    def _read(self, sha256: str) -> bytes | None:
        with self._reading:
            if sha256 in self._kept or not self._source:
                return self._kept.get(sha256)
            # An archive is read from its start, so one pass takes all that will soon be wanted.
            self._kept = {key: data for key, data in self._kept.items() if key in self.expected}
            files = self._source.read({sha256, *self.expected} - self._kept.keys())
            if isinstance(files, LocalFiles):
                return dict(LocalFiles({key: path for key, path in files.paths.items() if key == sha256})).get(sha256)
            room = MOST_KEPT_BYTES - sum(map(len, self._kept.values()))
            for key, data in files:
                if (room := room - len(data)) > 0 or key == sha256:
                    self._kept[key] = data
            return self._kept.get(sha256)

    @cached_property
    def _source(self) -> Source | None:
        origin = Origin.of(read_json(self._paths.images_fingerprint))
        try:
            (source := origin.open()).entries()
        except ColdshotError as error:
            say(f"The page shows thumbnails. {error}")
            return None
        return source

    @cached_property
    def _thumbnails(self) -> dict[str, bytes]:
        return read_thumbnails(self._paths.thumbnails)
