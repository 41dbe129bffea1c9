"""WebDataset's tar shards: each image with a label file of the same name. Or a tar of class folders."""

import gzip
import json
import posixpath
import tarfile
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any, Self

from coldshot.console import say
from coldshot.errors import ColdshotError
from coldshot.files import read_text, tidy
from coldshot.hashing import hash_bytes, hash_json
from coldshot.sources import remote
from coldshot.sources.finding import is_kept, portable
from coldshot.sources.folder import by_folders, has_image_ending
from coldshot.sources.shards import Shards
from coldshot.sources.source import MAX_FILE_BYTES, TOO_LARGE, Entry, File
from coldshot.sources.splits import split_kind
from coldshot.sources.urls import is_remote, reaching
from coldshot.userfiles.columns import LABEL, find_columns
from coldshot.userfiles.names import label_text

LABEL_ENDINGS = (".cls", ".json", ".txt")  # the first that a sample has gives its label
MAX_LABEL_BYTES = 2**20


class TarImages(Shards):
    def __init__(self, files: Sequence[File], alone: bool, class_names: File | None = None) -> None:
        super().__init__(files, alone)
        self._names: list[str] = []
        if class_names:
            with reaching(class_names.location):
                self._names = [tidy(line) for line in read_text(class_names.location).rstrip().split("\n")]
        with _open(self._files[0]):  # which reads the first header
            pass

    def fingerprint(self) -> str:
        return hash_json([super().fingerprint(), self._names])

    def entries(self) -> list[Entry]:
        found = [(file, entry) for file, entries, _ in self._scans for entry in entries]
        entries, texts = [entry for _, entry in found], [text for *_, texts in self._scans for text in texts]
        if not _are_captions([text for text in texts if text]):
            entries = [entry._replace(label=entry.label or text) for entry, text in zip(entries, texts, strict=True)]
        elif not any(entry.label for entry in entries):
            say("The shards' .txt files read as captions, so they are not taken for labels.")
        if not any(texts) and not any(entry.label for entry in entries):
            entries = by_folders(_unwrapped(entries))
        return [
            placed._replace(
                path=entry.path if self._alone else f"{file.path}/{entry.path}", split=placed.split or self._split(file)
            )
            for (file, entry), placed in zip(found, entries, strict=True)
        ]

    def label_names(self) -> dict[str, str]:
        return {str(index): name for index, name in enumerate(self._names)}

    def _scan(self, file: File) -> tuple[list[Entry], list[str | None]]:
        """The images with their .cls or .json labels, and each one's .txt, which may be a label or a caption."""
        entries, hashes, labels = [], dict[str, str](), dict[str, str | None]()
        for path, member, data in _members(file):
            stem, ending = posixpath.splitext(path)
            if not has_image_ending(path):
                labels[stem + ending.lower()] = None if data is None else _label(ending.lower(), data)
                continue
            # tar stores a second hard link to a file as the first one's name.
            sha256 = hashes.get(member.linkname) if member.islnk() else None if data is None else hash_bytes(data)
            if sha256:
                hashes[member.name] = sha256
            entries.append(Entry(path, sha256, problem=None if sha256 else TOO_LARGE if member.isfile() else "a link"))
        labelled = [entry._replace(label=_beside(entry.path, labels, LABEL_ENDINGS[:2])) for entry in entries]
        return labelled, [_beside(entry.path, labels, LABEL_ENDINGS[2:]) for entry in entries]

    def _images(self, file: File) -> Iterator[bytes]:
        return (data for path, _, data in _members(file) if data is not None and has_image_ending(path))


class _Header(tarfile.TarInfo):
    @classmethod
    def fromtarfile(cls, archive: tarfile.TarFile) -> Self:
        """tarfile takes a damaged or missing header for the archive's end, and would drop the rest in silence."""
        try:
            return super().fromtarfile(archive)
        except tarfile.HeaderError as error:
            if type(error).__name__ == "EOFHeaderError":
                raise
            raise tarfile.ReadError(f"{error} at byte {archive.offset}") from None


@contextmanager
def _open(file: File) -> Iterator[tarfile.TarFile]:
    with remote.opened(file, seeks=False) as stored:
        stream: Any = gzip.GzipFile(fileobj=stored) if file.path.lower().endswith("gz") else stored
        mode: Any = "r|" if is_remote(file.location) else "r:"
        try:
            with tarfile.open(fileobj=stream, mode=mode, bufsize=2**16, tarinfo=_Header, encoding="utf-8") as archive:
                yield archive
        except (tarfile.TarError, gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise ColdshotError(f"{file.location} is not a tar file, or is cut short or damaged: {error}.") from None


def _members(file: File) -> Iterator[tuple[str, tarfile.TarInfo, bytes | None]]:
    """Each image and label file, with its bytes unless it is a link or too large."""
    with _open(file) as archive:
        for member in archive:
            path = portable(posixpath.normpath(member.name).lstrip("/"))
            is_image = has_image_ending(path)
            if member.isdir() or not all(map(is_kept, path.split("/"))):
                continue
            if is_image or path.lower().endswith(LABEL_ENDINGS):
                fits = member.isfile() and member.size <= (MAX_FILE_BYTES if is_image else MAX_LABEL_BYTES)
                content = archive.extractfile(member) if fits else None
                yield path, member, content.read() if content else None


def _label(ending: str, data: bytes) -> str | None:
    value: Any = data.decode("utf-8-sig", errors="replace")
    if ending == ".json":
        text, value = value, None
        with suppress(ValueError, RecursionError):
            value = json.loads(text)
        if isinstance(value, dict):
            value = next((value[key] for key in find_columns(value, LABEL) if not isinstance(value[key], list)), None)
    label = None if isinstance(value, list | dict) else label_text(value)
    return None if label in (None, "-1") else tidy(label or "")  # -1 marks a label that is withheld


def _beside(path: str, labels: Mapping[str, str | None], endings: Sequence[str]) -> str | None:
    """The label of `a.b.jpg` is in `a.b.cls`, or else in `a.cls`: WebDataset's key ends at the first dot."""
    folder, name = posixpath.split(path)
    stems = (posixpath.splitext(path)[0], posixpath.join(folder, name.split(".")[0]))
    return next(filter(None, (labels.get(stem + ending) for ending in endings for stem in stems)), None)


def _are_captions(texts: Sequence[str]) -> bool:
    return 2 * len(set(texts)) > len(texts) and sum(len(text.split()) for text in texts) > 3 * len(texts)


def _unwrapped(entries: list[Entry]) -> list[Entry]:
    """Without the folders that hold everything, as `tar -c photos` gives."""
    common = posixpath.commonpath([posixpath.dirname(entry.path) for entry in entries] or [""]).split("/")
    wrappers = next((place for place, name in enumerate(common) if not name or split_kind(name)), len(common))
    return [entry._replace(path=entry.path.split("/", wrappers)[-1]) for entry in entries]
