"""From a path to the reader for its kind of dataset."""

from pathlib import Path

from coldshot.data.folder import Folder, ListedFolder
from coldshot.data.listed import find_listing
from coldshot.data.source import Source
from coldshot.errors import ColdshotError


def open_source(path: Path) -> Source:
    if listing := find_listing(path):
        return ListedFolder(listing)
    if path.is_dir():
        return Folder(path)
    if not path.exists():
        raise ColdshotError(
            f"The images are not at {path}. Correct the dataset's `images`, or set COLDSHOT_DATA_ROOT "
            "to the folder that holds them on this machine."
        )
    if path.suffix.lower() in (".parquet", ".pq"):
        from coldshot.data.parquet import ParquetImages  # folders need no Arrow

        return ParquetImages(path)
    raise ColdshotError(f"{path} is neither a folder of images nor a .parquet file, nor CoOp's split JSON.")
