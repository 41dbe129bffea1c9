"""Each image's split and label, from its folders and from the label files that came with it."""

import posixpath
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import filterfalse
from pathlib import Path

from coldshot.errors import ColdshotError, some
from coldshot.files import read_json, read_text, tidy
from coldshot.sources.layouts.folders import Folders, Reading, are_numbered, by_levels, by_names, by_top_level
from coldshot.sources.layouts.metadata import Metadata, is_metadata
from coldshot.sources.layouts.sidecars import ORIGIN
from coldshot.sources.layouts.tables import says_labels, stem
from coldshot.sources.source import Choices, Entry, Layout, flag
from coldshot.sources.splits import UNLABELLED, split_word
from coldshot.userfiles.names import is_code

FOLDERS = "the folders"
NAME_FILES = re.compile(r"(?:.*/)?(words|classes|\w*synset\w*|\w*(map|mapping|names?))\.(txt|json)", re.IGNORECASE)


def folders_of(path: str) -> Folders:
    return tuple(path.split("/")[:-1])


def read_folders(paths: Iterable[str], others: Collection[str], choices: Choices, packed: bool) -> Reading:
    """`others` are the paths of the files that are no images."""
    folders = set(map(folders_of, paths))
    if not folders:
        return Reading({})
    if choices.folders:
        return by_levels(folders, choices.folders)
    if not choices.labelled:
        return by_top_level(folders, packed)
    reading = by_names(folders, packed)
    # img2dataset numbers its folders, and writes 00000_stats.json beside each.
    shards = {stem(path).removesuffix("_stats") for path in others if path.endswith("_stats.json")}
    if shards and all(label in shards for _, label in reading.places.values() if label):
        return Reading({above: (split, None) for above, (split, _) in reading.places.items()})
    return reading


def arrange(
    entries: list[Entry],
    reading: Reading,
    files: Mapping[str, Path],
    choices: Choices,
    sidecars: Callable[[], Sequence[str | None]],
) -> tuple[Layout, list[str]]:
    """The layout, and the label files behind it. `entries` have their folders' splits and labels, by `reading`.

    Class folders come first. A label file fills their gaps, and takes their place where they are no classes.
    """
    if not entries or not choices.labelled or ("class" in (choices.folders or "").lower() and not choices.metadata):
        return Layout(entries, {}, FOLDERS, reading.notes), []
    classes = {entry.label for entry in entries if entry.label and entry.split.lower() not in UNLABELLED}
    has_classes = len(classes) > 1 and not (reading.doubt or choices.metadata or choices.label_column)
    found = Metadata(entries, files, choices, spare=has_classes)
    notes, origin = found.notes, _listed(found.used)
    if not found.labels and not has_classes and any(labels := sidecars()):
        found.labels, origin = {place: label for place, label in enumerate(labels) if label}, ORIGIN
    pairs = {(entries[n].label or "", label) for n, label in found.labels.items() if entries[n].label in classes}

    if not found.labels:
        if choices.label_column:
            raise ColdshotError(" ".join([f"No label file has the column {choices.label_column!r}.", *notes]))
        if reading.doubt:
            raise ColdshotError(" ".join([reading.doubt, *notes]))
        layout = Layout(entries, {}, FOLDERS, [*reading.notes, *notes])
    elif has_classes and _folders_stand(pairs, found.used):
        layout = _filled_in(entries, found, pairs)
        layout = layout._replace(notes=[*reading.notes, *notes, *layout.notes])
    else:
        splits, labels = found.splits, [found.labels.get(place) for place in range(len(entries))]
        placed = [entry._replace(split=splits.get(n, entry.split), label=labels[n]) for n, entry in enumerate(entries)]
        layout = Layout(placed, {}, origin, notes)

    used = found.used
    if layout.origin != FOLDERS and (named := _names({entry.label for entry in layout.entries if entry.label}, files)):
        layout = layout._replace(names=named[1], origin=f"{layout.origin}, named by {named[0]}")
        used = [*used, named[0]]
    unread = [path for path in found.unread if says_labels(path) or not has_classes]
    if unread := list(filterfalse(NAME_FILES.fullmatch, unread)):
        layout = layout._replace(notes=[*layout.notes, f"No labels of these images were found in {some(unread, 3)}."])
    return layout, used


def _filled_in(entries: list[Entry], found: Metadata, pairs: Collection[tuple[str, str]]) -> Layout:
    """The folders' labels, and the label files' for the images outside class folders."""
    to_folder, origin, notes = {label: folder for folder, label in pairs}, _listed(found.used), []
    mend = f"To go by it, give {flag('metadata', _pattern(found.used))}."
    if any(folder != label for folder, label in pairs):
        notes.append(f"The folders give the classes, and {origin} has other labels for them. {mend}")
    elif any(split_word(split)[0] != split_word(entries[n].split)[0] for n, split in found.splits.items()):
        notes.append(f"The folders give the splits, and {origin} has others. {mend}")
    gaps = {place: to_folder.get(label, label) for place, label in found.labels.items() if not entries[place].label}
    if not gaps or len(to_folder) < len(pairs):
        return Layout(entries, {}, FOLDERS, notes)
    placed = [entry._replace(label=gaps.get(place, entry.label)) for place, entry in enumerate(entries)]
    return Layout(placed, {}, f"{FOLDERS} and {origin}", notes)


def is_table(path: str, stems: Collection[str], choices: Choices) -> bool:
    """Whether a file may give many images their labels, or name those. One with an image's stem is only about it."""
    if is_metadata(path, choices):
        is_named = says_labels(path) and not any(map(str.isdigit, stem(path)))  # labels.csv, beside a chart labels.png
        return bool(choices.metadata) or is_named or stem(path) not in stems
    return bool(NAME_FILES.fullmatch(path))


def endings(paths: Iterable[str]) -> Counter[str]:
    return Counter(posixpath.splitext(path)[1].lower() for path in paths)


def _listed(paths: Sequence[str]) -> str:
    return " and ".join(paths) if len(paths) < 3 else f"{paths[0]} and {len(paths) - 1} more files"


def _pattern(paths: Sequence[str]) -> str:
    names = {posixpath.basename(path) for path in paths}
    return names.pop() if len(names) == 1 else f"'*{posixpath.splitext(paths[0])[1]}'"


def _folders_stand(pairs: Collection[tuple[str, str]], used: Sequence[str]) -> bool:
    """Whether class folders keep their labels, given the pairs of a folder and a label file's label for an image."""
    folders, labels = {folder for folder, _ in pairs}, {label for _, label in pairs}
    if len(folders) == len(pairs) and (len(labels) == len(pairs) or not are_numbered(folders)):
        return True
    if are_numbered(folders) and not folders & labels:
        return False
    folder, label = min(pair for pair in pairs if pair[0] != pair[1])
    raise ColdshotError(
        f"The folders and {_listed(used)} disagree: an image in {folder}/ has the label {label!r}. Give "
        f"{flag('metadata', _pattern(used))} to go by the labels, or {flag('folders', 'class')}, with a word for "
        "each level above the classes as in split/class, to go by the folders."
    )


def _names(labels: Collection[str], files: Mapping[str, Path]) -> tuple[str, dict[str, str]] | None:
    """The file that has words for all labels, if those are codes, and the words: `n01443537 goldfish, ...`, or JSON."""
    if all(map(is_code, labels)):
        for path in (path for path in files if NAME_FILES.fullmatch(path)):
            with suppress(ColdshotError):
                if path.lower().endswith(".json"):
                    names = read_json(files[path])
                else:
                    names = dict(re.findall(r"^(\w+)[ \t]+([^,\n]+)", read_text(files[path]), re.MULTILINE))
                if isinstance(names, dict) and all(isinstance(names.get(label), str) for label in labels):
                    return path, {label: tidy(names[label]) for label in sorted(labels)}
    return None
