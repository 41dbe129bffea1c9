"""A table of paths that the user gives as the dataset, with labels and splits if it has them."""

import posixpath
from contextlib import suppress
from pathlib import Path

from coldshot.config.urls import is_url
from coldshot.errors import ColdshotError, some
from coldshot.sources.finding import walk
from coldshot.sources.folder import ListedFolder, NoneFoundError, has_image_ending
from coldshot.sources.layouts.arrange import folders_of
from coldshot.sources.layouts.tables import labels_of, narrowed, read_rows, stem
from coldshot.sources.listed import Listed, Listing
from coldshot.sources.source import AbsentError, Choices
from coldshot.sources.splits import split_word
from coldshot.sources.urls import reaching
from coldshot.userfiles import columns
from coldshot.userfiles.image_table import open_table
from coldshot.userfiles.paths import PathIndex


def open_path_table(path: Path, choices: Choices) -> ListedFolder:
    """If no image is where the table says, they are looked for below its folder: the id `a1` may be `train/a1.jpg`."""
    listing = read_path_table(path, choices)
    try:
        return ListedFolder(listing)
    except NoneFoundError:
        with suppress(AbsentError, OSError), reaching(path):
            if (found := _searched(listing)) != listing:
                return ListedFolder(found)
        raise


def read_path_table(path: Path, choices: Choices = Choices()) -> Listing:  # noqa: B008 a tuple
    table = open_table(path, columns.PATH) or open_table(path, columns.IMAGE_ID)
    if table is None:
        raise ColdshotError(f"{path} needs a header with the column `path`, and may have `label` and `split`.")
    image, paths = table.column(columns.IMAGE) or "", []
    if not (rows := read_rows(table)):
        raise ColdshotError(f"{path} lists no images.")
    if choices.label_column and not table.column([columns.spelling(choices.label_column)]):
        raise ColdshotError(f"`label_column` is {choices.label_column!r}, and {path} has {some(table.headings, 10)}.")
    for where, cells in rows:
        # Spaces inside a path count, unlike those in a label.
        if not (written := cells[image].replace("\0", "").strip()):
            raise ColdshotError(f"{where} has no path.")
        paths.append(written if is_url(written) else posixpath.normpath(written.replace("\\", "/")))
    labels, splits, notes = labels_of(table, rows, image, choices)
    return Listing(path, path.parent, list(map(Listed, paths, splits, labels, strict=False)), {}, notes)


def _searched(listing: Listing) -> Listing:
    if all(is_url(image.path) for image in listing.images):
        return listing
    paths = [file.path for file in walk(listing.root) if has_image_ending(file.path)]
    matches = PathIndex(paths, own=True).match([image.path for image in listing.images])
    own, images = split_word(stem(listing.file.name))[0], []
    for image, places in zip(listing.images, matches, strict=True):
        splits = {paths[n]: next((f for f in folders_of(paths[n]) if split_word(f)[0]), "") for n in places}
        images.append(
            image._replace(path=narrowed(str(listing.file), image.path, splits, image.split, own) or image.path)
        )
    return listing._replace(images=images)
