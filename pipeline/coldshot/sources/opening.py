"""From a path, a pattern or a URL to the reader for its kind of dataset."""

from collections.abc import Sequence
from pathlib import Path

from coldshot.console import say
from coldshot.errors import ColdshotError, some
from coldshot.sources import remote
from coldshot.sources.finding import matching, portable, split_pattern, walk
from coldshot.sources.folder import Folder, ListedFolder, is_image
from coldshot.sources.listed import find_listing, read_coop
from coldshot.sources.path_table import read_path_table
from coldshot.sources.source import AbsentError, File, Source
from coldshot.sources.tar import TarImages
from coldshot.sources.urls import is_remote, reaching

PARQUET = (".parquet", ".pq")
TAR = (".tar", ".tar.gz", ".tgz")
CLASS_NAMES = "classnames.txt"  # beside CLIP_benchmark's shards


def open_source(path: Path) -> Source:
    with reaching(path):
        root, pattern = split_pattern(path)
        if not is_remote(root) and not root.exists():
            raise _absent(path)
        if pattern:
            if not (files := matching(root, pattern)):
                raise _absent(path)
            return _of_files(root, files)
        if not (remote.is_folder(path) if is_remote(path) else path.is_dir()):
            return _of_file(File(portable(path.name), path))
        listing = find_listing(path)
        return ListedFolder(listing) if listing else _of_files(path, walk(path))


def _absent(path: Path) -> AbsentError:
    return AbsentError(
        f"The images are not at {path}. Correct the dataset's `images`, or set COLDSHOT_DATA_ROOT "
        "to the folder that holds them on this machine."
    )


def _of_file(file: File) -> Source:
    if _ending(file, (".csv", ".tsv")):
        return ListedFolder(read_path_table(file.location))
    if _ending(file, (".json",)):
        return ListedFolder(read_coop(file.location))
    if _ending(file, PARQUET + TAR):
        return _shards([file], alone=True)
    if is_image(file):
        return Folder(file.location, [file])
    raise ColdshotError(
        f"{file.location} is none of these: an image, a folder of images, a .csv or .tsv of paths, "
        "a .parquet or .tar file, CoOp's split JSON."
    )


def _of_files(root: Path, files: list[File]) -> Source:
    shards = [file for file in files if _ending(file, PARQUET + TAR)]
    if shards and not any(is_image(file) for file in files if not _ending(file, PARQUET + TAR)):
        return _shards(shards, False, next((file for file in files if file.path == CLASS_NAMES), None))
    if shards:
        say(f"{root} has images, so {some((file.path for file in shards), 2)} is left aside. A glob can name shards.")
    return Folder(root, list(filter(is_image, files)) if is_remote(root) else files)


def _shards(files: Sequence[File], alone: bool, class_names: File | None = None) -> Source:
    tars = [file for file in files if _ending(file, TAR)]
    if len(tars) == len(files):
        return TarImages(files, alone, class_names)
    if tars:
        raise ColdshotError(f"There are both Parquet files and {tars[0].location}. Name one kind, as in *.parquet.")
    from coldshot.sources.parquet import ParquetImages  # the others need no Arrow

    return ParquetImages(files, alone)


def _ending(file: File, endings: tuple[str, ...]) -> bool:
    return file.path.lower().endswith(endings)
