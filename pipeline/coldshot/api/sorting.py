"""Images sorted into a folder for each class, which Hugging Face's `imagefolder` loads."""

import io
import os
import re
import shutil
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from itertools import count
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Any

import pyarrow as pa
from PIL import Image

from coldshot.console import progress, say
from coldshot.encoders.inspecting import ReadImages
from coldshot.errors import ColdshotError, some
from coldshot.evaluation.wording import counted
from coldshot.sources.decode import FORMATS
from coldshot.sources.finding import split_pattern
from coldshot.sources.folder import has_image_ending
from coldshot.sources.jobs import LocalFiles
from coldshot.sources.locating import locate
from coldshot.sources.urls import is_remote
from coldshot.userfiles.spreadsheet import write_csv

UNSURE, STRAYS, METADATA = "_unsure", "_strays", "metadata.csv"
LONGEST_NAME = 200  # bytes, which leaves room for a number and an ending
# What Windows or a spreadsheet would take for something else, so that the folder can go anywhere.
_UNSAFE = re.compile(r'[\x00-\x1f<>:"/\\|?*]|^[.=+@ -]|[. ]$|^(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$))', re.I)
_SPLIT_WORD = re.compile(r"(^|[-._ /\d])(train(ing)?|val(id|idation)?|dev|test(ing)?|eval(uation)?)[-._ /\d]")
Row = dict[str, Any]


def check_folder(folder: Path, source: str, project: Path = Path()) -> None:
    """Before the long work. `source` is where the images are."""
    if os.path.lexists(folder) and not (folder.is_dir() and not any(folder.iterdir())):
        raise ColdshotError(f"{folder} is not empty, and nothing there is overwritten. Name a new folder.")
    root, _ = split_pattern(locate(source, project))
    if not is_remote(root) and folder.resolve().is_relative_to(root.resolve()):
        raise ColdshotError(f"{folder} is among the images, where a run would find each twice. Name a folder outside.")


def sort_images(folder: Path, predictions: pa.Table, read: ReadImages, link: bool) -> str:
    """`predictions` also has each image's `sha256`, and who it was `labelled_by`. Returns a line on what was done.

    The folder is filled in one step, so that a failure leaves it empty.
    """
    rows, by_hash = predictions.to_pylist(), defaultdict(list)
    for row in rows:
        by_hash[row["sha256"]].append(row)
    files = read(by_hash)
    if link and not isinstance(files, LocalFiles):
        raise ColdshotError("These images are not files on this machine, so they cannot be linked. Leave out --link.")
    names, classes = _Names(METADATA, UNSURE, STRAYS), sorted({row["prediction"] for row in rows} - {None})
    folders = {class_id: names.take("", class_id) for class_id in classes}
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".sorting-", dir=folder) as draft, progress("Sorting", len(rows)) as advance:
        for sha256, data in files.paths.items() if isinstance(files, LocalFiles) else files:
            for row in by_hash.pop(sha256):
                row["file_name"] = names.take(_place(row, folders), *_name(row["path"], data))
                _put(data, Path(draft, row["file_name"]), link)
                advance(1)
        if by_hash:
            lost = some(row["path"] for copies in by_hash.values() for row in copies)
            raise ColdshotError(f"{lost} changed or went since the labels were made. Run it again first.")
        write_csv(Path(draft, METADATA), pa.Table.from_pylist([_described(row) for row in rows]))
        for made in [*Path(draft).iterdir()]:
            made.rename(folder / made.name)
    if named := [row["file_name"] for row in rows if _SPLIT_WORD.search(row["file_name"])]:
        say(f"Hugging Face would take {some(named, 1)} for a split. Load this with `data_files='{folder}/**'`.")
    places = Counter(row["file_name"].partition("/")[0] for row in rows)
    unsure, strays = places.pop(UNSURE, 0), places.pop(STRAYS, 0)
    return (
        f"Sorted {counted(len(rows), 'image')} into {folder}: {places.total():,} in {counted(len(places), 'folder')} "
        f"by class, {unsure:,} in {UNSURE} and {strays:,} in {STRAYS}. {METADATA} says who gave each label."
    )


class _Names:
    """Paths that differ even where a file system ignores case and the form of accents."""

    def __init__(self, *taken: str) -> None:
        self._taken, self._numbers = set(taken), defaultdict[str, Any](lambda: count(2))

    def take(self, folder: str, stem: str, ending: str = "") -> str:
        stem = _UNSAFE.sub("_", stem.encode(errors="replace")[:LONGEST_NAME].decode(errors="ignore"))
        stem = re.sub("^__+", "_", stem) or "_"  # Hugging Face passes over a folder that starts with two
        first = path = f"{folder}{stem}{ending}"
        while _folded(path) in self._taken:
            path = f"{folder}{stem}-{next(self._numbers[_folded(first)])}{ending}"
        self._taken.add(_folded(path))
        return path


def _folded(path: str) -> str:
    return unicodedata.normalize("NFC", path).casefold()


def _place(row: Row, folders: Mapping[str, str]) -> str:
    return f"{STRAYS}/" if row["stray"] else f"{UNSURE}/" * row["low_confidence"] + f"{folders[row['prediction']]}/"


def _name(path: str, data: bytes | Path) -> tuple[str, str]:
    """A file's stem and ending. One from a table or a URL may have no ending, and gets its format's."""
    name = PurePosixPath(path)
    if not has_image_ending(name.name):
        with (
            suppress(OSError),
            Image.open(data if isinstance(data, Path) else io.BytesIO(data), formats=FORMATS) as image,
        ):
            return name.name, f".{image.format}".lower().replace("mpo", "jpeg")
        return name.name, ".tif"  # the one format of which Pillow cannot open every file
    return name.stem, name.suffix


def _put(data: bytes | Path, file: Path, link: bool) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(data, bytes):
        file.write_bytes(data)
    elif link:
        file.symlink_to(data.absolute())
    else:
        shutil.copy2(data, file)


def _described(row: Row) -> Row:
    """An image that is set apart has no `label`, so that nobody trains on it unawares."""
    return {
        "file_name": row["file_name"],
        "label": None if row["stray"] or row["low_confidence"] else row["prediction"],
        "labelled_by": row["labelled_by"],
        "prediction": row["prediction"],
        "confidence": row["confidence"],
        **({"accepted": row["accepted"]} if "accepted" in row else {}),
        "source": row["path"],
        "sha256": row["sha256"],
    }


def with_givers(predictions: pa.Table, hashes: Iterable[str], method: str, people: Mapping[str, str]) -> pa.Table:
    """The predictions as `sort_images` takes them. `people` says, by hash, who gave a label that is `given`."""
    pairs = [*zip(hashes, predictions["given"].to_pylist(), strict=True)]
    givers = [f"person: {people.get(sha256) or 'unnamed'}" if own else f"model: {method}" for sha256, own in pairs]
    return predictions.append_column("sha256", pa.array([sha256 for sha256, _ in pairs])).append_column(
        "labelled_by", pa.array(givers)
    )
