"""The files inside a tar or a zip archive, one after another."""

import gzip
import io
import lzma
import os
import posixpath
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import PurePosixPath
from typing import Any, NamedTuple, Self

from coldshot.errors import ColdshotError
from coldshot.sources import remote
from coldshot.sources.finding import is_kept, portable
from coldshot.sources.source import File
from coldshot.sources.urls import is_remote, reaching

TAR = (".tar", ".tar.gz", ".tgz")
ZIP = (".zip",)
_UTF8_FLAG = 0x800


class Member(NamedTuple):
    path: str
    size: int
    read: Callable[[], bytes] | None  # which works until the next member is asked for. A link has none
    same_as: str | None = None  # tar stores a second hard link to a file as the first one's path


class Unpacked:
    """A small member in memory, with as much of `Path` as the readers of tables use."""

    def __init__(self, where: str, data: bytes) -> None:
        self._where, self._data = where, data
        self.name, self.suffix = PurePosixPath(where).name, PurePosixPath(where).suffix

    def __str__(self) -> str:
        return self._where

    def stat(self) -> os.stat_result:
        return os.stat_result((stat.S_IFREG, 0, 0, 1, 0, 0, len(self._data), 0, 0, 0))

    def open(self, mode: str = "rb") -> io.BytesIO:
        return io.BytesIO(self._data)

    def read_text(self, encoding: str) -> str:
        return io.TextIOWrapper(self.open(), encoding).read()


def members(file: File) -> Iterator[Member]:
    """Every file but the clutter."""
    found = _in_zip(file) if file.path.lower().endswith(ZIP) else _in_tar(file)
    return (member for member in found if all(map(is_kept, member.path.split("/"))))


def _path(name: str) -> str:
    return portable(posixpath.normpath(name).lstrip("/"))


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


def _in_tar(file: File) -> Iterator[Member]:
    def read(member: tarfile.TarInfo) -> bytes:
        with _damage(file, "tar"):
            content = archive.extractfile(member)
            return content.read() if content else b""

    with remote.opened(file, seeks=False) as stored, _damage(file, "tar"):
        stream: Any = gzip.GzipFile(fileobj=stored) if file.path.lower().endswith("gz") else stored
        mode: Any = "r|" if is_remote(file.location) else "r:"
        with tarfile.open(fileobj=stream, mode=mode, bufsize=2**16, tarinfo=_Header, encoding="utf-8") as archive:
            for member in (member for member in archive if not member.isdir()):
                same_as = _path(member.linkname) if member.islnk() else None
                yield Member(
                    _path(member.name), member.size, partial(read, member) if member.isfile() else None, same_as
                )


def _in_zip(file: File) -> Iterator[Member]:
    def read(member: zipfile.ZipInfo) -> bytes:
        with _damage(file, "zip"), archive.open(member) as content:
            return content.read(member.file_size)

    with remote.opened(file, seeks=True) as stored, _damage(file, "zip"):
        # zipfile reads in small pieces, each of which would be a request.
        stream: Any = io.BufferedReader(stored, remote.BLOCK_BYTES) if is_remote(file.location) else stored
        with zipfile.ZipFile(stream) as archive:
            for member in archive.infolist():
                name = member.filename.replace("\\", "/")
                if not member.flag_bits & _UTF8_FLAG:
                    with suppress(UnicodeError):  # macOS and Linux write UTF-8, and do not say so
                        name = name.encode("cp437").decode()
                if not name.endswith("/"):
                    is_link = stat.S_ISLNK(member.external_attr >> 16)
                    yield Member(_path(name), member.file_size, None if is_link else partial(read, member))


@contextmanager
def _damage(file: File, kind: str) -> Iterator[None]:
    with reaching(file.location):
        try:
            yield
        except (tarfile.TarError, zipfile.BadZipFile, gzip.BadGzipFile, EOFError, zlib.error, lzma.LZMAError) as error:
            raise ColdshotError(f"{file.location} is not a {kind} file, or is cut short or damaged: {error}.") from None
        except RuntimeError as error:  # zipfile's, for a password or a rare way to compress
            why = "it needs a password" if "password" in str(error) else error
            raise ColdshotError(f"{file.location} cannot be read ({why}). Unpack it, and give the folder.") from None
