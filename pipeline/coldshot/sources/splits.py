"""The names of splits, and which split gets labelled."""

from collections.abc import Collection

from coldshot.errors import ColdshotError, some

SPELLINGS = {
    "test": ("test", "testing"),
    "val": ("val", "valid", "validation"),
    "train": ("train", "training"),
    "calibration": ("calibration",),
}
UNLABELLED = ("unlabelled", "unlabeled")


def split_kind(name: str) -> str | None:
    return next((kind for kind, spellings in SPELLINGS.items() if name.strip().lower() in spellings), None)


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
    if len(names) > 1:
        raise ColdshotError(f"It is unclear which of the splits {some(names)} to label. Set the dataset's `split`.")
    return names


def calibration_split(labelled: Collection[str], asked: str | None, scored: Collection[str]) -> str | None:
    """The split whose labels calibrate the confidence: the one asked for, else one of that name."""
    others = sorted(set(labelled) - {"", *scored})
    if asked is not None and asked not in others:
        known = f"The other labelled splits are {some(others)}" if others else "There is no other labelled split"
        raise ColdshotError(f"`calibration_split` is {asked!r}, which is being labelled or has no labels. {known}.")
    return asked or next((name for name in others if split_kind(name) == "calibration"), None)
