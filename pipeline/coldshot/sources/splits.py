"""The names of splits, and which split gets labelled."""

import re
from collections import defaultdict
from collections.abc import Collection
from functools import lru_cache

from coldshot.errors import ColdshotError, some
from coldshot.sources.source import flag
from coldshot.userfiles.names import readable

SPELLINGS = {
    "test": ("test", "testing"),
    "val": ("val", "valid", "validation"),
    "train": ("train", "training"),
    "calibration": ("calibration",),
}
UNLABELLED = ("unlabelled", "unlabeled")
# What may stand beside a split's word in the name of a folder or a file, and adds nothing to it.
FILLER = "(?:sets?|data|dataset|split|images?|imgs?|photos|pics|files|labels?)*"
_KINDS = {word: kind for kind, words in SPELLINGS.items() for word in words}
_KINDS |= {"eval": "val", "evaluation": "val", "dev": "val", "trainval": "train"}
_SPLIT_WORD = re.compile(rf"\b{FILLER}({'|'.join(_KINDS)}){FILLER}\b")


def split_kind(name: str) -> str | None:
    return next((kind for kind, spellings in SPELLINGS.items() if name.strip().lower() in spellings), None)


def words_of(name: str) -> str:
    """A name's words in lower case, without its digits and signs."""
    return " ".join(re.findall(r"[^\W\d]+", readable(name)))


@lru_cache(1024)
def split_word(name: str) -> tuple[str | None, str]:
    """The kind of split that a word of a name gives, and its other words: `seg_train2` gives train and seg."""
    if len(found := _SPLIT_WORD.findall(words := words_of(name))) != 1:
        return None, words
    return _KINDS[found[0]], " ".join(re.sub(rf"\b{FILLER}\b", "", _SPLIT_WORD.sub("", words)).split())


def named_like_splits(names: Collection[str]) -> dict[str, str]:
    """The kind of each name such as `training_set`, and of those that differ only in it, as `seg_train` and `seg_test`.

    So `bullet_train` beside `test_tube` has none.
    """
    alike: dict[str, dict[str, str]] = defaultdict(dict)
    for name in names:
        kind, rest = split_word(name)
        if kind:
            alike[rest][name] = kind
    groups = [kinds for rest, kinds in alike.items() if not rest or len(set(kinds.values())) > 1]
    return {name: kind for kinds in groups for name, kind in kinds.items()}


def scored_splits(splits: Collection[str], labelled: Collection[str], asked: str | None, kept: str | None) -> list[str]:
    """The splits to label: the one asked for, else test, else val, else all that is not train, else the only one.

    `labelled` are the splits with a label, and `kept` is the one that the user keeps for calibration.
    """
    names = sorted(splits)
    rest = [
        name
        for name in names
        if name != kept and not split_kind(name) and (name not in labelled or name.lower() in ("", *UNLABELLED))
    ]
    if asked in UNLABELLED and asked not in names and rest:
        return rest
    if asked is not None:
        if asked not in names:
            known = f"Its splits are {some(filter(None, names))}" if any(names) else "It has no splits"
            raise ColdshotError(f"`split` is {asked!r}, but the dataset has no images there. {known}.")
        return [asked]
    names = [name for name in names if split_kind(name) != "calibration"] or names
    for kind in ("test", "val"):
        if found := [name for name in names if split_kind(name) == kind and not (rest and name == kept)]:
            names = found
            break
    else:
        others = [name for name in names if name != kept and split_kind(name) != "train"]
        if rest and others == rest:
            return rest
        loose = ([name for name in others if split_word(name)[0] == kind] for kind in ("test", "val"))
        names = next(filter(None, loose), names)
    if len(names) > 1:
        raise ColdshotError(f"It is unclear which of the splits {some(names)} to label. Give {flag('split', 'NAME')}.")
    return names


def calibration_split(labelled: Collection[str], asked: str | None, scored: Collection[str]) -> str | None:
    """The split whose labels calibrate the confidence: the one asked for, else one of that name."""
    others = sorted(set(labelled) - {"", *scored})
    if asked is not None and asked not in others:
        known = f"The other labelled splits are {some(others)}" if others else "There is no other labelled split"
        raise ColdshotError(f"`calibration_split` is {asked!r}, which is being labelled or has no labels. {known}.")
    return asked or next((name for name in others if split_kind(name) == "calibration"), None)
