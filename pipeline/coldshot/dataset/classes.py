"""The class table: a dataset's labels joined with its class file. A class is its id; its name is only for prompts."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

import pyarrow as pa

from coldshot.console import say
from coldshot.errors import ColdshotError, some
from coldshot.sources.source import NO_LABELS, flag
from coldshot.userfiles.class_file import ListedClass, check_label_count
from coldshot.userfiles.names import WNID, folded, is_code, natural_order, readable, readable_names

CLASSES = pa.schema({"id": pa.string(), "name": pa.string(), "wnid": pa.string()})
USE_A_TABLE = "a class file with the columns `id` and `name`, where id is the folder name or label value"


class UnlistedLabelsError(ColdshotError):
    """Labels that are not those of the class list. They may be folders that are no classes."""


def check_class_count(names: Sequence[str], background: Collection[str]) -> None:
    """With nothing to compete against, a class would get every image, at a confidence of 1."""
    if len(names) == 1 and not background:
        raise ColdshotError(
            f"There is only one class, {names[0]!r}, so every image would get it. List two or more `classes`, or name "
            "what else the images may show as `background`. Both are flags, keys of params.yaml and keywords in Python."
        )


def build_classes(labels: pa.Table, listed: Sequence[ListedClass] | None, numbered_from: int | None = None) -> pa.Table:
    """One row for each class, in the order of the class file, else of the labels."""
    given = {row["label"]: row["name"] for row in labels.to_pylist()}
    given = {label: given[label] for label in sorted(given, key=natural_order)}
    if listed is None:
        classes = _from_labels(given)
    elif "id" in listed[0]:
        classes = list(listed)
    else:
        classes = _from_names([entry["name"] for entry in listed], given, numbered_from)

    ids = {entry["id"] for entry in classes}
    if strays := [label for label in given if label not in ids]:
        raise UnlistedLabelsError(
            f"The labels {some(strays)} are not in the class file. Add them, or give {USE_A_TABLE}. "
            f"If the subfolders are not classes, give {NO_LABELS}."
        )
    if wnids := [entry["name"] for entry in classes if WNID.fullmatch(entry["name"])]:
        raise ColdshotError(f"The class names {some(wnids)} are WordNet ids, not words. Give {USE_A_TABLE}.")
    rows = [{"wnid": match[0] if (match := WNID.match(entry["id"])) else None, **entry} for entry in classes]
    return pa.Table.from_pylist(rows, CLASSES)


def _from_labels(given: Mapping[str, str | None]) -> list[ListedClass]:
    if not given:
        raise ColdshotError("The images have no labels, so set the dataset's `classes` to a file with one name a line.")
    check_label_count(given, "The dataset")
    words = _words(given)
    if codes := [label for label in given if is_code(words[label]) or not words[label]]:
        raise ColdshotError(
            f"The labels {some(codes)} are not words that a model would know. "
            f"Set the dataset's `classes` to {USE_A_TABLE}."
        )
    return [ListedClass(id=label, name=words[label]) for label in given]


def _words(given: Mapping[str, str | None]) -> dict[str, str]:
    words = readable_names([name or label for label, name in given.items()])
    return {label: words[name or label] for label, name in given.items()}


def _from_names(names: Sequence[str], given: Mapping[str, str | None], numbered_from: int | None) -> list[ListedClass]:
    """Give each listed name an id: the label that spells it, else the label that is its index, else itself."""
    words = _words(given)
    labels = _match_spelling(names, given, words)
    if len(labels) < len(given) and all(label.isdecimal() for label in given):
        labels = _match_numbers(names, given, numbered_from)

    taken = set(given)
    classes = []
    for index, name in enumerate(names):
        class_id, copy = labels.get(index, name), 1
        while index not in labels and class_id in taken:
            copy += 1
            class_id = f"{name} ({copy})"
        taken.add(class_id)
        # A list of folder names reads as the folders would; any other name stays as it was typed.
        is_folder_name = " " not in name and (name in given or "_" in name)
        classes.append(ListedClass(id=class_id, name=(words.get(name) or readable(name)) if is_folder_name else name))
    return classes


def _match_numbers(names: Sequence[str], given: Collection[str], first: int | None) -> dict[int, str]:
    """A label for each line of the class file. `first` is the first line's number, if the user has said."""
    numbers = {int(label): label for label in given}
    low, high = min(numbers), max(numbers)
    if first is None and low == 1 and high < len(names):
        raise ColdshotError(
            f"The labels are numbers, and none is 0. So 1 is {names[0]!r} if they start at 1, and {names[1]!r} if "
            f"they start at 0. Give {flag('numbered_from', 1)} or `--numbered-from 0`; or, if they are no classes, "
            f"{NO_LABELS}."
        )
    start = int(low == 1 and high == len(names)) if first is None else first
    if low < start or high >= start + len(names):
        raise UnlistedLabelsError(
            f"The label {numbers[low if low < start else high]!r} is past the end of the class file, whose "
            f"{len(names)} names are numbered from {start}. For another numbering, give {flag('numbered_from', 'N')} "
            f"or {USE_A_TABLE}. If the numbers are no classes, give {NO_LABELS}."
        )
    if first is None:
        other = f"If they start at 1, give {flag('numbered_from', 1)}. " * (low > 1)
        say(
            f"The labels are taken for lines of the class list, counted from {start}: {numbers[low]} is "
            f"{names[low - start]!r}. {other}If they are no classes, give {NO_LABELS}."
        )
    return {index: numbers.get(index + start, str(index + start)) for index in range(len(names))}


def _match_spelling(names: Sequence[str], given: Mapping[str, str | None], words: Mapping[str, str]) -> dict[int, str]:
    """The label for each line of the class file that has one."""
    lines = defaultdict(list)
    for index, name in enumerate(names):
        lines[name].append(index)
        lines[folded(name)].append(index)
    labels: dict[int, str] = {}
    # Exact spellings go first, so that `Cardigan` the dog and `cardigan` the garment each find their own line.
    for label in sorted(given, key=lambda label: label not in lines):
        spellings = (label, folded(given[label] or label), folded(words[label]))
        if free := [index for spelling in spellings for index in lines.get(spelling, ()) if index not in labels]:
            labels[free[0]] = label
    return labels


def say_classes(classes: pa.Table) -> None:
    say(f"{len(classes):,} classes: {some(classes['name'].to_pylist(), 8)}")
