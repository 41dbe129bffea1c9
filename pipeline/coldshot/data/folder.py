"""A folder of images: flat, in class folders, or in splits of either."""

import os
import stat
import unicodedata
from collections.abc import Collection, Iterator
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from coldshot.console import progress
from coldshot.data.listed import Listing
from coldshot.data.source import MAX_FILE_BYTES, Entry
from coldshot.data.splits import split_kind
from coldshot.hashing import FileMemory, hash_bytes, hash_file, hash_json

# A file with such an ending is meant as an image, so it is reported if it is none. Others are told by content.
ENDINGS = frozenset(
    [
        ".jpg",
        ".jpeg",
        ".jpe",
        ".jfif",
        ".png",
        ".webp",
        ".avif",
        ".heic",
        ".heif",
        ".tif",
        ".tiff",
        ".gif",
        ".bmp",
        ".ppm",
        ".pgm",
        ".jp2",
    ]
)
CLUTTER = frozenset({"__macosx", "__pycache__", "thumbs.db", "desktop.ini", "@eadir", "$recycle.bin"})


class _File(NamedTuple):
    parts: tuple[str, ...]
    location: Path
    sha256: str | None
    problem: str | None


class Folder:
    def __init__(self, root: Path) -> None:
        self._root = root

    def fingerprint(self) -> str:
        return hash_json([self.entries(), self.label_names()])

    def entries(self) -> list[Entry]:
        has_splits = _has_splits([file.parts for file in self._files if file.sha256])
        entries = []
        for file in self._files:
            folders = list(file.parts[:-1])
            split = folders.pop(0) if has_splits and folders else ""
            label = folders[0] if folders else None
            entries.append(Entry("/".join(file.parts), file.sha256, split, label, file.problem))
        return entries

    def label_names(self) -> dict[str, str]:
        return {}

    def read(self, wanted: Collection[str]) -> Iterator[tuple[str, bytes]]:
        left = set(wanted)
        for file in self._files:
            # Hashed again, or a file that changed a moment ago would enter the pool under its old key.
            if file.sha256 in left and hash_bytes(data := file.location.read_bytes()) == file.sha256:
                left.remove(file.sha256)
                yield file.sha256, data

    @cached_property
    def _files(self) -> list[_File]:
        return _hashed(self._root, sorted(_walk(self._root, (), frozenset())))


class ListedFolder(Folder):
    """Only the images that a listing names, with its labels and splits."""

    def __init__(self, listing: Listing) -> None:
        super().__init__(listing.root)
        self._listing = listing

    def entries(self) -> list[Entry]:
        files = {"/".join(file.parts): file for file in self._files}
        return [
            Entry(path, files[path].sha256, split, label, files[path].problem)
            if path in files
            else Entry(path, None, split, label, "not an image")
            for path, split, label in self._listing.images
        ]

    def label_names(self) -> dict[str, str]:
        return self._listing.names

    @cached_property
    def _files(self) -> list[_File]:
        paths = dict.fromkeys(image.path for image in self._listing.images)
        return _hashed(self._root, [(tuple(path.split("/")), self._root / path) for path in paths])


def _hashed(root: Path, found: list[tuple[tuple[str, ...], Path]]) -> list[_File]:
    files = []
    with FileMemory(root, _hash_if_image) as digest, progress("Hashing files", len(found)) as advance:
        for parts, location in found:
            try:
                if sha256 := digest(location):
                    files.append(_File(parts, location, sha256, None))
            except OSError as error:
                broken = location.is_symlink() and not location.exists()
                files.append(_File(parts, location, None, "a broken link" if broken else error.strerror))
            advance(1)
    return files


def _walk(folder: Path, parts: tuple[str, ...], above: frozenset[Path]) -> Iterator[tuple[tuple[str, ...], Path]]:
    """Every file, through links, but never into a folder that is already being walked."""
    if (real := folder.resolve()) in above:
        return
    with os.scandir(folder) as listing:
        items = [item for item in listing if not item.name.startswith(".") and item.name.lower() not in CLUTTER]
    for item in items:
        # macOS decomposes accents, and Linux allows names that are not text. Both must fit one manifest.
        name = unicodedata.normalize("NFC", os.fsencode(item.name).decode(errors="backslashreplace"))
        path = folder / item.name
        if path.is_dir() if item.is_symlink() else item.is_dir():
            yield from _walk(path, (*parts, name), above | {real})
        else:
            yield (*parts, name), path


def _hash_if_image(path: Path) -> str:
    """The file's hash, or nothing if it is not meant as an image."""
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        return ""
    if path.suffix.lower() not in ENDINGS:
        from coldshot.data.decode import looks_like_image  # slow to import, and seldom needed

        if not looks_like_image(path):
            return ""
    if status.st_size > MAX_FILE_BYTES:
        raise OSError(0, f"larger than {MAX_FILE_BYTES >> 30} GB")
    return hash_file(path)


def _has_splits(paths: list[tuple[str, ...]]) -> bool:
    """Whether the top folders are splits. Beside `bus/` and `car/`, a `train/` that holds images is a class."""
    tops = {parts[0] for parts in paths if len(parts) > 1}
    named = {top for top in tops if split_kind(top)}
    if len(named) == 1 and named != tops:
        return not any(len(parts) == 2 and parts[0] in named for parts in paths)
    return bool(named)
