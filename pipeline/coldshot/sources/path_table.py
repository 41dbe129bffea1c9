"""A CSV or TSV of paths, with labels and splits if it has them."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from coldshot.config.urls import is_url
from coldshot.console import say
from coldshot.errors import ColdshotError, some
from coldshot.files import read_text, tidy
from coldshot.sources.listed import Listed, Listing
from coldshot.sources.splits import split_kind
from coldshot.userfiles.class_file import check_label_count
from coldshot.userfiles.table import check_one_line, column_of, csv_errors, find_header

# Of several columns for one role, the earliest here is taken.
SPELLINGS = {
    "path": ("path", "filepath", "imagepath", "imgpath", "filename", "file", "image", "img", "imageurl", "url"),
    "label": ("label", "labels", "class", "classid", "classname", "category"),
    "split": ("split", "subset"),
}
COLUMNS = {spelling: spelling for spellings in SPELLINGS.values() for spelling in spellings}


def read_path_table(path: Path) -> Listing:
    images, labels = [], set[str]()
    with csv_errors(path):
        for image in _rows(path, read_text(path)):
            images.append(image)
            labels.update(filter(None, [image.label]))
            check_label_count(labels, path)
    if not images:
        raise ColdshotError(f"{path} lists no images.")
    if all(re.fullmatch(r"\d+\.0", label) for label in labels):  # as pandas writes whole numbers beside blanks
        images = [image._replace(label=image.label and image.label[:-2]) for image in images]
    spellings = defaultdict(list)
    for label in sorted(labels):
        spellings[label.casefold()].append(label)
    if alike := [" and ".join(found) for found in spellings.values() if len(found) > 1]:
        say(f"{path} has labels that differ only in case, and each is its own class: {some(alike)}")
    return Listing(path, path.parent, images, {})


def _rows(path: Path, text: str) -> Iterator[Listed]:
    found = find_header(text, lambda cells: any(column_of(cell, COLUMNS) in SPELLINGS["path"] for cell in cells))
    if found is None:
        raise ColdshotError(f"{path} needs a header with the column `path`, and may have `label` and `split`.")
    headings, rows = found
    header, places = [column_of(heading, COLUMNS) for heading in headings], {}
    for role, spellings in SPELLINGS.items():
        if spelling := next(filter(header.__contains__, spellings), None):
            if header.count(spelling) > 1:
                raise ColdshotError(f"The header of {path} has more than one `{spelling}` column.")
            places[role] = header.index(spelling)
    others = [heading for place, heading in enumerate(headings) if heading and place not in places.values()]
    if others and "label" not in places:
        say(f"{path} has no column `label`, so it has no labels. Rename one of {some(others)} if it holds them.")
    for row in rows:
        if not "".join(row).strip():
            continue
        where = f"Line {rows.line_num} of {path}"
        if "".join(row[len(header) :]).strip():
            raise ColdshotError(f"{where} has more cells than the header. Put quotation marks round one with a comma.")
        cells = {role: row[place] if place < len(row) else "" for role, place in places.items()}
        check_one_line(where, cells.values())
        # Spaces inside a path count, unlike those in a label.
        if not (written := cells["path"].replace("\0", "").strip()):
            raise ColdshotError(f"{where} has no path.")
        split = tidy(cells.get("split", ""))
        yield Listed(
            written if is_url(written) else posixpath.normpath(written.replace("\\", "/")),
            split.lower() if split_kind(split) else split,
            tidy(cells.get("label", "")) or None,
        )
