"""Images that each have a file: flat, in class folders, in splits of either, or named by a listing."""

import os
import stat
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from pathlib import Path

from coldshot.config.urls import public, public_names
from coldshot.console import progress
from coldshot.hashing import hash_bytes, hash_file, hash_json
from coldshot.sources import remote
from coldshot.sources.finding import is_found
from coldshot.sources.jobs import LocalFiles
from coldshot.sources.layouts.arrange import arrange, endings, folders_of, is_table, read_folders
from coldshot.sources.layouts.folders import by_top_level
from coldshot.sources.layouts.sidecars import MAX_LABEL_BYTES, SURE, beside, sidecar_label
from coldshot.sources.layouts.tables import stem
from coldshot.sources.listed import Listing
from coldshot.sources.source import MAX_FILE_BYTES, TOO_LARGE, UNREAD, AbsentError, Choices, Entry, File, Layout
from coldshot.sources.urls import is_remote
from coldshot.store.file_memory import FileMemory
from coldshot.threads import side_by_side

# A file with such an ending is meant as an image, so it is reported if it is none. Others are told by content.
ENDINGS = frozenset(
    {".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".webp", ".avif", ".heic", ".heif"}
    | {".tif", ".tiff", ".gif", ".bmp", ".ppm", ".pgm", ".jp2"}
)


class NoneFoundError(AbsentError):
    """A listing none of whose images is where it says."""


class Folder:
    def __init__(self, root: Path, files: Sequence[File], choices: Choices) -> None:
        self._root, self._found, self._choices = root, files, choices

    def layout(self) -> Layout:
        return self._layout

    def is_quick(self) -> bool:
        return True

    def fingerprint(self) -> str:
        if any(file.stamp for file in self._files) and all(file.stamp or file.problem for file in self._files):
            stamps = [[file.path, file.stamp, file.problem] for file in self._files]
            return hash_json([stamps, self._listed(), self.label_names()])
        return hash_json([self.entries(), self.label_names()])

    def entries(self) -> list[Entry]:
        return [
            entry._replace(sha256=hashed.sha256, problem=hashed.problem)
            for entry, hashed in zip(self._layout.entries, self._hashed, strict=True)
            if hashed.sha256 or hashed.problem
        ]

    def label_names(self) -> dict[str, str]:
        return self._layout.names

    def listed_at_urls(self) -> list[File]:
        """The files that `fingerprint` takes on their server's word, without fetching them."""
        return [file for file in self._files if file.stamp]

    def read(self, wanted: Collection[str]) -> Iterator[tuple[str, bytes]]:
        left = set(wanted)
        copies = zip(self._hashed, self._files, strict=True)
        files = {entry.sha256: file for entry, file in copies if entry.sha256 and entry.sha256 in left}
        if not self._has_urls:
            return LocalFiles({sha256: file.location for sha256, file in files.items()})
        contents = zip(files, remote.concurrently(_content, list(files.values()), size=_size), strict=True)
        return ((sha256, data) for sha256, data in contents if isinstance(data, bytes) and hash_bytes(data) == sha256)

    def _listed(self) -> Sequence[object]:
        """The splits and the labels, where the files' paths do not give them at a glance."""
        entries = self._layout.entries
        plain = by_top_level({folders_of(entry.path) for entry in entries}).places
        places = [(entry.split, entry.label) for entry in entries]
        return () if places == [plain[folders_of(entry.path)] for entry in entries] else places

    @cached_property
    def _images(self) -> Sequence[File]:
        """The files that are meant as images. One that cannot be opened may be, and so is reported."""
        with FileMemory(self._root, _sniff) as memory:

            def is_meant(file: File) -> bool:
                if has_image_ending(file.path) or is_remote(file.location):
                    return has_image_ending(file.path)
                try:
                    return bool(memory(file.location))
                except OSError:
                    return True

            return list(filter(is_meant, self._found))

    @cached_property
    def _layout(self) -> Layout:
        paths = [file.path for file in self._images]
        known, stems = set(paths), set(map(stem, paths))
        others = {file.path: file.location for file in self._found if file.path not in known}
        reading = read_folders(paths, others, self._choices, packed=False)
        entries = [Entry(path, UNREAD, *reading.places[folders_of(path)]) for path in paths]
        tables = {path: file for path, file in others.items() if is_table(path, stems, self._choices)}
        read = []

        def label_in(path: str) -> str | None:
            if not (file := others.get(path)) or is_remote(file) or file.stat().st_size > MAX_LABEL_BYTES:
                return None
            label = sidecar_label(path, file.read_bytes(), self._choices.label_column)
            read.extend([path] * bool(label))
            return label

        layout, used = arrange(
            entries, reading, tables, self._choices, lambda: [beside(path, label_in, SURE) for path in paths]
        )
        return layout._replace(left_out=endings(others.keys() - {*used, *read}))

    @cached_property
    def _has_urls(self) -> bool:
        return any(is_remote(file.location) for file in self._found)

    @cached_property
    def _files(self) -> list[File]:
        return remote.stamped(self._images)

    @cached_property
    def _hashed(self) -> list[Entry]:
        """One for each file. That of a file which is not meant as an image has neither a hash nor a problem."""
        with FileMemory(self._root, _hash_if_image) as memory, progress("Hashing files", len(self._files)) as advance:

            def entry(file: File) -> Entry:
                found = _at_url(memory, file) if is_remote(file.location) else _on_disk(memory, file)
                advance(1)
                return found

            return list(
                remote.concurrently(entry, self._files, size=_size)
                if self._has_urls
                else side_by_side(entry, self._files)
            )


class ListedFolder(Folder):
    """Only the images that a listing names, with its labels and splits."""

    def __init__(self, listing: Listing) -> None:
        self._listing = listing
        self._written = list(dict.fromkeys(image.path for image in listing.images))
        names = public_names([image.path for image in listing.images])
        files = {path: listing.find(path) for path in self._written}
        named = [file._replace(path=names.get(path, file.path)) for path, file in files.items()]
        super().__init__(listing.file, named, Choices())
        if self._files and not any(map(is_found, self._files)):
            first = self._files[0]
            raise NoneFoundError(
                f"None of the {len(self._files):,} images in {self._listing.file} is there. The first should be at "
                f"{public(str(first.location))}{f' ({first.problem})' if first.problem else ''}."
            )

    def entries(self) -> list[Entry]:
        files = dict(zip(self._written, self._hashed, strict=True))
        return [
            file._replace(split=split, label=label, problem=file.problem or (None if file.sha256 else "not an image"))
            for path, split, label in self._listing.images
            for file in [files[path]]
        ]

    @cached_property
    def _images(self) -> Sequence[File]:
        return self._found

    @cached_property
    def _layout(self) -> Layout:
        listing = self._listing
        entries = [Entry(path, UNREAD, split, label) for path, split, label in listing.images]
        return Layout(entries, listing.names, listing.file.name, listing.notes)

    def _listed(self) -> Sequence[object]:
        places = {path: place for place, path in enumerate(self._written)}  # a signed URL changes, its image does not
        return [[places[path], split, label] for path, split, label in self._listing.images]


def has_image_ending(path: str) -> bool:
    return path[path.rfind(".") :].lower() in ENDINGS


def is_image(file: File) -> bool:
    """Whether a file is meant as an image. At a URL the ending alone tells, which spares a download."""
    if has_image_ending(file.path) or is_remote(file.location):
        return has_image_ending(file.path)
    from coldshot.sources.decode import looks_like_image  # slow to import, and seldom needed

    return file.location.is_file() and looks_like_image(file.location)


def _size(file: File) -> int:
    return file.size or 0


def _content(file: File) -> bytes | str:
    return remote.fetch(file) if is_remote(file.location) else file.location.read_bytes()


def _at_url(memory: FileMemory, file: File) -> Entry:
    problems = [file.problem] if file.problem else []

    def digest() -> str:
        if isinstance(data := remote.fetch(file), bytes):
            return hash_bytes(data)
        problems.append(data)
        return ""

    sha256 = "" if problems else memory.recall(hash_bytes(str(file.location).encode()), file.stamp, digest)
    return Entry(file.path, sha256 or None, problem=next(iter(problems), None))


def _on_disk(memory: FileMemory, file: File) -> Entry:
    try:
        return Entry(file.path, None if file.problem else memory(file.location) or None, problem=file.problem)
    except OSError as error:
        broken = os.path.lexists(file.location) and not os.path.exists(file.location)  # noqa: PTH110 never raises
        return Entry(file.path, None, problem="a broken link" if broken else error.strerror)


def _sniff(path: Path) -> str:
    return "image" if is_image(File(path.name, path)) else ""


def _hash_if_image(path: Path) -> str:
    """The file's hash, or nothing if it is not meant as an image."""
    status = path.stat()
    if not stat.S_ISREG(status.st_mode) or not is_image(File(path.name, path)):
        return ""
    if status.st_size > MAX_FILE_BYTES:
        raise OSError(0, TOO_LARGE)
    return hash_file(path)
