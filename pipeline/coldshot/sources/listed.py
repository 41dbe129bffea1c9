"""Datasets whose images, labels and splits are listed in files: CoOp's split JSON, FGVC-Aircraft and CUB."""

import fnmatch
import os
import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

from coldshot.config.urls import is_url, public
from coldshot.errors import ColdshotError
from coldshot.files import read_json, read_text, tidy
from coldshot.sources.finding import is_found, walk
from coldshot.sources.remote import child, stamped
from coldshot.sources.source import AbsentError, File
from coldshot.sources.urls import at_url, is_remote

# Where CoOp's layouts keep the images, beside the split file.
IMAGE_FOLDERS = ("", "images", "jpg", "101_ObjectCategories", "SUN397", "2750", "UCF-101-midframes")
CUB_FILES = ("images.txt", "image_class_labels.txt", "train_test_split.txt", "classes.txt")


class Listed(NamedTuple):
    path: str  # from the root, with forward slashes; or absolute, or a URL
    split: str
    label: str | None


class Listing(NamedTuple):
    file: Path
    root: Path
    images: list[Listed]
    names: dict[str, str]  # by label
    notes: Sequence[str] = ()

    def find(self, path: str) -> File:
        if is_remote(self.root) and (PureWindowsPath(path).anchor or path.lower().startswith(("file:", "local:"))):
            return File(path, self.root, problem="a path on a disk, in a table at a URL")
        if is_url(path):
            return File(public(path), at_url(path))
        location = child(self.root, path)
        if not is_remote(location) and not path.isascii():  # accents are typed in one way, and stored in either
            spellings = (self.root / unicodedata.normalize(form, path) for form in ("NFC", "NFD"))
            location = next(filter(os.path.exists, (location, *spellings)), location)
        return File(unicodedata.normalize("NFC", path), location)


def find_listing(path: Path) -> Listing | None:
    """What the files say in a folder of a known layout."""
    names = {file.path for file in walk(path, depth=1)}
    if splits := fnmatch.filter(names, "split_zhou_*.json"):
        if len(splits) > 1:
            raise ColdshotError(f"{path} has more than one split file. Set the dataset's `images` to one of them.")
        return read_coop(child(path, splits[0]))
    if names >= {"variants.txt", "images_variant_test.txt"}:
        return _aircraft(path, names)
    return _cub(path) if names.issuperset(CUB_FILES) else None


def is_coop(file: Path) -> bool:
    """Whether a JSON file has a list for each split. Any other may be a table of labels."""
    content = read_json(file)
    is_by_split = isinstance(content, dict) and all(isinstance(rows, list) for rows in content.values())
    return not content or (is_by_split and not content.keys() & {"labels", "samples", "data"})


def read_coop(file: Path) -> Listing:
    content, images, names = read_json(file), [], dict[str, str]()
    if not isinstance(content, dict) or not all(isinstance(rows, list) for rows in content.values()):
        raise ColdshotError(f"{file} must map train, val and test to lists of [path, label, class name].")
    for split, rows in content.items():
        for row in rows:
            if not isinstance(row, list) or [type(cell) for cell in row] not in ([str, int, str], [str, str, str]):
                raise ColdshotError(f"{file} has {row!r} in {split}, where [path, label, class name] should be.")
            path, label, name = row[0].replace("\\", "/").lstrip("/"), str(row[1]), tidy(row[2])
            if names.setdefault(label, name) != name:
                raise ColdshotError(f"{file} names the label {label} both {names[label]!r} and {name!r}.")
            images.append(Listed(path, split, label))
    for root in (file.parent / folder if folder else file.parent for folder in IMAGE_FOLDERS):
        listing = Listing(file, root, images, names)
        if any(map(is_found, stamped([listing.find(image.path) for image in images[:: len(images) // 20 + 1]]))):
            return listing
    raise AbsentError(f"The images of {file} are neither beside it nor in {', '.join(IMAGE_FOLDERS[1:])} beside it.")


def _aircraft(folder: Path, files: set[str]) -> Listing:
    variants = [line.strip() for line in read_text(folder / "variants.txt").split("\n") if line.strip()]
    labels = {name: str(number) for number, name in enumerate(variants)}
    images = [
        Listed(f"{image}.jpg", split, labels.get(variant, variant))
        for split in ("train", "val", "test")
        if (file := f"images_variant_{split}.txt") in files
        for image, variant in _pairs(folder / file)
    ]
    return Listing(folder, folder / "images", images, {label: name for name, label in labels.items()})


def _cub(folder: Path) -> Listing:
    paths, labels, is_train, names = (dict(_pairs(folder / file)) for file in CUB_FILES)
    if not paths.keys() == labels.keys() == is_train.keys():
        raise ColdshotError(f"{', '.join(CUB_FILES[:3])} in {folder} do not list the same images.")
    images = [Listed(path, "train" if is_train[key] == "1" else "test", labels[key]) for key, path in paths.items()]
    return Listing(folder, folder / "images", images, names)


def _pairs(file: Path) -> Iterator[tuple[str, str]]:
    for line in filter(str.strip, read_text(file).split("\n")):
        if len(words := line.strip().split(maxsplit=1)) != 2:
            raise ColdshotError(f"{file} has the line {line!r}, where an id and a value should be.")
        yield words[0], words[1]
