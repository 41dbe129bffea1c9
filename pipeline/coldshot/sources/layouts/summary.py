"""The lines in which a run says what it took for splits, classes and labels."""

from collections import Counter
from collections.abc import Sequence

from coldshot.errors import some
from coldshot.sources.source import NO_LABELS, Choices, Entry, Layout, flag
from coldshot.sources.splits import UNLABELLED, named_like_splits
from coldshot.userfiles.names import natural_order

MOST_ENDINGS = 8
PACKED = {".zip", ".tar", ".tgz"}


def counted(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def usable_labels(entries: Sequence[Entry], labelled: bool, asked: str | None = None) -> list[Entry]:
    """The subfolders of unlabelled/ are no classes, unless the user `asked` for that split as for any other."""
    bare = {split for split in {entry.split for entry in entries} if split.lower() in UNLABELLED and split != asked}
    return [entry if labelled and entry.split not in bare else entry._replace(label=None) for entry in entries]


def describe(layout: Layout, choices: Choices, asked: str | None = None) -> str:
    entries = usable_labels(layout.entries, choices.labelled, asked)
    splits = Counter(entry.split for entry in entries)
    found = {entry.label for entry in entries if entry.label is not None}
    line = f"Found {counted(len(entries), 'image')}"
    if any(splits):
        line += f" in the splits {', '.join(f'{name} ({n:,})' for name, n in sorted(splits.items()) if name)}"
    notes = list(layout.notes) if choices.labelled else []
    if found:
        names = [layout.names.get(label, label) for label in sorted(found, key=natural_order)]
        line += f". Their labels come from {layout.origin}: {counted(len(found), 'class', 'classes')}, {some(names)}"
        if blank := sum(entry.label is None for entry in entries):
            line += f"; {blank:,} without a label"
    else:
        line += ", with no labels"
    if len(set(named_like_splits(found).values())) > 1 and not choices.folders:
        mend = f"If they are no classes, give {flag('label_column', 'NAME')} or {NO_LABELS}."
        notes.append(f"The labels {some(sorted(named_like_splits(found)))} are named like splits. {mend}")
    if "0" in layout.names and "0" not in found and "1" in found:
        notes.append(f"No image has the label 0, {layout.names['0']!r}. Check that 1 means {layout.names.get('1')!r}.")
    return "\n".join([f"{line}.", *notes, *filter(None, [left_out(layout)])])


def left_out(layout: Layout) -> str:
    counts = sorted(layout.left_out.items(), key=lambda item: (-item[1], item[0]))
    shown = [f"{count:,} {ending or 'without an ending'}" for ending, count in counts[:MOST_ENDINGS]]
    shown += [f"{rest:,} others"] if (rest := sum(count for _, count in counts[MOST_ENDINGS:])) else []
    total = sum(layout.left_out.values())
    packed = " To read an archive among them, give its own path." * bool(PACKED & layout.left_out.keys())
    return f"Left out {counted(total, 'other file')}: {', '.join(shown)}.{packed}" if total else ""
