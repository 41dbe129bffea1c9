"""From a path, a pattern or a URL to the reader for its kind of dataset."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

from coldshot.errors import ColdshotError
from coldshot.sources import remote
from coldshot.sources.archives import Archives
from coldshot.sources.finding import matching, portable, split_pattern, walk
from coldshot.sources.folder import Folder, ListedFolder, is_image
from coldshot.sources.listed import find_listing, is_coop, read_coop
from coldshot.sources.locating import locate
from coldshot.sources.members import TAR, ZIP
from coldshot.sources.path_table import open_path_table
from coldshot.sources.source import AbsentError, Choices, File, Source
from coldshot.sources.urls import is_remote, reaching
from coldshot.userfiles import columns
from coldshot.userfiles.image_table import TABLES, open_table

PARQUET = (".parquet", ".pq")
SHARDS = PARQUET + TAR + ZIP


class Origin(NamedTuple):
    """A dataset as the user gave it: its path or URL, which is how it shows in a message, and how to read it."""

    source: str
    choices: Choices = Choices()

    @classmethod
    def of(cls, fingerprint: Mapping[str, Any]) -> Self:
        return cls(fingerprint["source"], Choices.of(fingerprint))

    def __str__(self) -> str:
        return self.source

    def open(self, project: Path = Path()) -> Source:
        return open_source(locate(self.source, project), self.choices)


def open_source(path: Path, choices: Choices = Choices()) -> Source:  # noqa: B008 a tuple
    with reaching(path):
        root, pattern = split_pattern(path)
        if not is_remote(root) and not root.exists():
            raise _absent(path)
        if pattern:
            if not (files := matching(root, pattern)):
                raise _absent(path)
            return _of_files(root, files, choices)
        if not (remote.is_folder(path) if is_remote(path) else path.is_dir()):
            return _of_file(File(portable(path.name), path), choices)
        listing = None if choices.folders or choices.metadata else find_listing(path)
        return ListedFolder(listing) if listing else _of_files(path, walk(path), choices)


def _absent(path: Path) -> AbsentError:
    return AbsentError(
        f"The images are not at {path}. Correct the dataset's `images`, or set COLDSHOT_DATA_ROOT "
        "to the folder that holds them on this machine."
    )


def _of_file(file: File, choices: Choices) -> Source:
    if _ending(file, SHARDS):
        return _shards([file], True, choices)
    if _ending(file, (".json",)) and is_coop(file.location):
        return ListedFolder(read_coop(file.location))
    if _ending(file, TABLES) and (not _ending(file, (".txt",)) or open_table(file.location, columns.PATH)):
        return open_path_table(file.location, choices)
    if is_image(file):
        return Folder(file.location, [file], choices)
    raise ColdshotError(
        f"{file.location} is none of these: an image, a folder of images, a table of paths, "
        "a .zip, .tar, .tar.gz or .parquet file, CoOp's split JSON."
    )


def _of_files(root: Path, files: list[File], choices: Choices) -> Source:
    others = [file for file in files if not _ending(file, SHARDS)]
    if len(others) == len(files) or any(map(is_image, others)):
        return Folder(root, files, choices)
    return _shards(files, False, choices)


def _shards(files: Sequence[File], alone: bool, choices: Choices) -> Source:
    parquets, tars, zips = ([file for file in files if _ending(file, kind)] for kind in (PARQUET, TAR, ZIP))
    archives = tars or zips
    if parquets:
        from coldshot.sources.parquet import ParquetImages, holds_images  # the others need no Arrow

        # Beside archives, Parquet files may only describe the images, as img2dataset's do.
        if not archives or holds_images(parquets[0]):
            if tars:
                raise ColdshotError(f"There are both Parquet files and {tars[0].location}. Name one kind, as in *.tar.")
            return ParquetImages(parquets, alone, choices)
    taken = set(archives)
    return Archives(archives, alone, choices, [file for file in files if file not in taken])


def _ending(file: File, endings: tuple[str, ...]) -> bool:
    return file.path.lower().endswith(endings)
