"""Which of a dataset's folders are splits, which are classes, and which only hold them."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from coldshot.errors import ColdshotError, some
from coldshot.sources.source import NO_LABELS, flag
from coldshot.sources.splits import FILLER, UNLABELLED, named_like_splits, split_kind, split_word, words_of

Folders = tuple[str, ...]  # those above an image, from the top
Place = tuple[str, str | None]  # a split and a label

LEVELS = ("split", "class", "any")
# A folder with such a name is no class where it is the only one. Beside others it may be: documents/ and photos/.
_HOLDER = re.compile(rf"(?:all|raw|jpe?g|png)?{FILLER}|pictures")
# A folder or a label with such a name is never a class.
_UNSORTED = re.compile(rf"{FILLER}(?:{'|'.join(UNLABELLED)}|unsorted|tosort|tolabel|nolabel){FILLER}")


class Reading(NamedTuple):
    places: dict[Folders, Place]
    notes: Sequence[str] = ()
    doubt: str | None = None  # why the labels cannot be relied on. It stops the run, unless a label file has others


def is_unsorted(name: str) -> bool:
    return bool(_UNSORTED.fullmatch(words_of(name).replace(" ", "")))


def are_numbered(names: Iterable[str]) -> bool:
    """Whether names differ only in their numbers, as `part_1` and `part_2`."""
    return len(set(map(words_of, names))) == 1


def by_levels(folders: Collection[Folders], pattern: str) -> Reading:
    """By the user's word for each level, as in `any/split/class`. The names of several class levels are joined."""
    levels = re.split(r"[/\\]", pattern.lower().strip("/\\ "))
    if not set(levels) <= set(LEVELS) or levels.count("split") > 1:
        raise ColdshotError(
            f"`folders` is {pattern!r}. Give split, class or any for each level of folders, as in any/split/class."
        )

    def at(role: str, above: Folders) -> str:
        return "_".join(name for level, name in zip(levels, above, strict=False) if level == role)

    if missing := [role for role in LEVELS[:2] if role in levels and not any(at(role, above) for above in folders)]:
        raise ColdshotError(f"`folders` is {pattern!r}, but no image lies deep enough to have a {missing[0]}.")
    splits = _split_names({at("split", above) for above in folders})
    return Reading({above: (splits[at("split", above)], at("class", above) or None) for above in folders})


def by_top_level(folders: Collection[Folders], packed: bool = False) -> Reading:
    """The plainest reading: the top folders are the classes, or splits of them if they have just such names."""
    depth = _shared_depth(folders) if packed else 0
    inner = {above: above[depth:] for above in folders}
    exact = {name: kind for name in _tops(inner.values()) if (kind := split_kind(name))}
    levels = ["any"] * depth + ["split"] * _are_splits(inner.values(), exact)
    return Reading(
        {
            above: (rest[0] if "split" in levels and rest else "", next(iter(above[len(levels) :]), None))
            for above, rest in inner.items()
        }
    )


def by_names(folders: Collection[Folders], packed: bool) -> Reading:
    """By what the folders are called and how they nest. An archive, which is `packed`, starts below its top folder."""
    depth = _shared_depth(folders) if packed else 0
    while _is_wrapper([above[depth:] for above in folders]):
        depth += 1
    inner = {above: above[depth:] for above in folders}
    tops, levels = _tops(inner.values()), "any/" * depth
    groups: dict[str, dict[Folders, Folders]] = defaultdict(dict)
    if _are_splits(inner.values(), named_like_splits(tops)):
        splits, levels = _split_names(tops), f"{levels}split/"
        for above, rest in inner.items():
            groups[splits[rest[0]] if rest else ""][above] = rest[1:]
    elif len(tops) > 1 and all(len(rest) > 1 and split_kind(rest[1]) for rest in inner.values() if rest):
        return by_levels(folders, f"{levels}class/split")
    else:
        groups[""] = inner
    return _classes(groups, levels)


def _tops(folders: Iterable[Folders]) -> set[str]:
    return {above[0] for above in folders if above}


def _shared_depth(folders: Collection[Folders]) -> int:
    """How many folders hold everything, down to a split."""
    depth = 0
    while len(names := {above[depth : depth + 1] for above in folders}) == 1 and any(min(names)):
        if split_kind(min(names)[0]):
            break
        depth += 1
    return depth


def _is_holder(name: str) -> bool:
    return any(map(str.isalpha, name)) and bool(_HOLDER.fullmatch(words_of(name).replace(" ", "")))


def _is_wrapper(folders: Collection[Folders]) -> bool:
    """Whether the top folder is the only one, and is there only to hold the rest."""
    if len(tops := _tops(folders)) != 1 or named_like_splits(tops):
        return False
    below = [above[1:] for above in folders if above]
    return _is_holder(min(tops)) or all(below) or len(_tops(below)) > 1


def _are_splits(folders: Collection[Folders], kinds: Mapping[str, str]) -> bool:
    """Whether the top folders are splits. Beside `bus/` and `car/`, a `train/` that holds images is a class."""
    are_sure = len(kinds) > 1 and ("test" in kinds.values() or sum(map(bool, map(split_kind, kinds))) > 1)
    return bool(kinds) and (are_sure or kinds.keys() == _tops(folders) or not any((top,) in folders for top in kinds))


def _split_names(tops: Collection[str]) -> dict[str, str]:
    """`seg_train` is called train, unless there are two such. Beside a plain `train/`, each keeps its own name."""
    kinds = {top: split_word(top)[0] for top in tops}
    counts, keep = Counter(kinds.values()), any(split_kind(top) == "train" for top in tops)
    renamed = {top: kind for top, kind in kinds.items() if kind and counts[kind] == 1 and not split_kind(top)}
    return {top: top if keep else renamed.get(top, top) for top in tops}


def _classes(groups: Mapping[str, dict[Folders, Folders]], levels: str) -> Reading:
    """`groups` has, for each split, the folders below it. `levels` are those above, in the words of `by_levels`."""
    places: dict[Folders, Place] = {}
    inner = {}
    for split, group in groups.items():
        if split.lower() in UNLABELLED:  # `usable_labels` drops these labels, unless the user asks for this split
            places |= {above: (split, next(iter(rest), None)) for above, rest in group.items()}
        elif split and not split_word(split)[0] and len(named_like_splits(_tops(group.values()))) > 1:
            places |= dict.fromkeys(group, (split, None))  # a second copy of the whole, as on Kaggle
        else:
            inner[split] = group

    deeper = levels
    while wrapped := [split for split in inner if split and _is_inner_wrapper(split, inner)]:
        deeper += "any/" * (len(wrapped) == len(inner) or any(split_word(split)[0] == "train" for split in wrapped))
        inner |= {split: {above: rest[1:] for above, rest in inner[split].items()} for split in wrapped}
    notes, classes = [], _sure_classes(inner)
    for split, group in inner.items():
        # Keras and torchvision need a folder round unlabelled images, and people call it anything.
        if len(tops := _tops(group.values())) == 1 and split_word(split)[0] != "train" and classes and tops - classes:
            inner[split] = dict.fromkeys(group, ())
            notes.append(
                f"{min(tops)!r} is the only folder in {split} and no other split has it, so its images have no "
                f"label. If it is a class, give {flag('folders', f'{deeper}class')}."
            )
    labels = _labels({above: _own(rest) for group in inner.values() for above, rest in group.items()}, deeper)
    places |= {above: (split, labels.places[above][1]) for split, group in inner.items() for above in group}
    return Reading(places, [*notes, *labels.notes], labels.doubt)


def _sure_classes(groups: Mapping[str, Mapping[Folders, Folders]]) -> set[str]:
    """The folders that have others beside them in some split."""
    return {top for group in groups.values() if len(tops := _tops(group.values())) > 1 for top in tops}


def _is_inner_wrapper(split: str, groups: Mapping[str, Mapping[Folders, Folders]]) -> bool:
    """In a split, a lone folder may also repeat the split's name: `test/test/`. Another split's class is none."""
    folders = list(groups[split].values())
    if len(tops := _tops(folders)) != 1 or tops & _sure_classes(groups):
        return False
    return min(tops) == split or bool(split_word(min(tops))[0]) or _is_wrapper(folders)


def _own(folders: Folders) -> Folders:
    """A class's folder and those in it, but for `cat/images/` and `cat/cat/`."""
    if not folders or is_unsorted(folders[0]):
        return ()
    return folders[0], *(name for name in folders[1:] if name != folders[0] and not _is_holder(name))


def _labels(below: Mapping[Folders, Folders], levels: str) -> Reading:
    """The top folders of `below` are the classes, unless they look like something else."""
    tops, nested = _tops(below.values()), sorted({rest[:2] for rest in below.values() if len(rest) > 1})
    hollow = tops - {rest[0] for rest in below.values() if len(rest) == 1}
    inner, examples = {name for _, name in nested}, some(map("/".join, nested), 3)
    outer, deeper = flag("folders", f"{levels}class"), flag("folders", f"{levels}any/class")
    # Years and batches divide a class, and so does one name everywhere. But `fold1/` is no class.
    are_parts = len(inner) == 1 or all(any(map(str.isdigit, name)) for name in inner)
    are_parts = are_parts and not (are_numbered(tops) and words_of(min(tops)) not in ("", "n"))
    if nested and hollow == tops and not are_parts and all(top.lower() == name[0].lower() for top, name in nested):
        note = f"The top folders are initials, so the classes are those inside, as {examples}. Else give {outer}."
        return Reading({above: ("", "_".join(rest[1:]) or None) for above, rest in below.items()}, [note])

    notes, doubt = [], None
    holds_all = any(top in hollow and (_is_holder(top) or split_kind(name) == "test") for top, name in nested)
    if (2 * len(hollow) > len(tops) or holds_all) and not are_parts:
        doubt = (
            f"Class folders hold only folders, as {examples}. If the inner ones are the classes, give {deeper}; "
            f"if the outer ones are, {outer}; if neither, {NO_LABELS}."
        )
    elif copies := [top for top in sorted(hollow) if len(tops.intersection(n for t, n in nested if t == top)) > 1]:
        doubt = (
            f"The folder {copies[0]!r} holds folders named as the classes beside it, so it looks like a second copy. "
            f"Give that folder as the images or, if it is a class, {outer}."
        )
    elif nested:
        notes.append(f"Folders inside a class count as that class: {examples}. If they are the classes, give {deeper}.")
    kinds = named_like_splits(tops)
    odd = sorted(kinds)
    # A class may well be a train, or valid. One is hardly ever a test.
    if "test" in kinds.values() or any(re.match("val(?!id$)", name.lower()) for name in odd):
        doubt = (
            f"The class folders include {some(odd)}, which may be a split. If it is a class, give {outer}. If not, "
            f"move the classes' folders into train/, beside it, or give {NO_LABELS}."
        )
    elif odd := odd or sorted(top for top in tops if _is_holder(top)):
        notes.append(f"{odd[0]!r} counts as a class. If it is none, move the classes' folders into train/, beside it.")
    return Reading({above: ("", next(iter(rest), None)) for above, rest in below.items()}, notes, doubt)
