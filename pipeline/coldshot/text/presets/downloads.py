"""Files from a pinned source, by checksum."""

from pathlib import Path
from typing import NamedTuple

from coldshot.config import settings
from coldshot.errors import ColdshotError
from coldshot.hashing import hash_file


class Download(NamedTuple):
    source: str
    name: str
    sha256: str

    def is_here(self) -> bool:
        return self._copy() is not None or (self._cache() / self.name).is_file()

    def fetch(self) -> Path:
        """The user's own copy, which is only ever read; else the download, made once."""
        if copy := self._copy():
            if hash_file(copy) != self.sha256:
                raise ColdshotError(f"{copy} is not the pinned file: its SHA-256 differs. Copy {self._url} again.")
            return copy
        import pooch  # slow to import, and seldom needed

        try:
            return Path(pooch.retrieve(self._url, f"sha256:{self.sha256}", self.name, self._cache()))
        except (OSError, ValueError) as error:
            raise ColdshotError(
                f"{self._url} could not be fetched ({error}). "
                f"Put a copy of {self.name} in a folder, and set COLDSHOT_DOWNLOADS to that folder."
            ) from None

    @property
    def _url(self) -> str:
        return f"{self.source}/{self.name}"

    def _cache(self) -> Path:
        return settings.cache_dir() / "downloads" / self.sha256[:16]

    def _copy(self) -> Path | None:
        folder = settings.downloads()
        return folder / self.name if folder and (folder / self.name).is_file() else None
