"""The names of splits, and which split gets labelled."""

from collections.abc import Collection

from coldshot.errors import ColdshotError, some

SPELLINGS = {
    "test": ("test", "testing"),
    "val": ("val", "valid", "validation"),
    "train": ("train", "training"),
    "calibration": ("calibration",),
}


def split_kind(name: str) -> str | None:
    return next((kind for kind, spellings in SPELLINGS.items() if name.strip().lower() in spellings), None)


def scored_split(splits: Collection[str], asked: str | None) -> str:
    """The split to label: the one asked for, else test, else val, else the only one."""
    names = sorted(splits)
    if asked is not None:
        if asked not in names:
            known = f"Its splits are {some(filter(None, names))}" if any(names) else "It has no splits"
            raise ColdshotError(f"`split` is {asked!r}, but the dataset has no images there. {known}.")
        return asked
    for kind in ("test", "val"):
        if found := [name for name in names if split_kind(name) == kind]:
            names = found
            break
    if len(names) > 1:
        raise ColdshotError(f"It is unclear which of the splits {some(names)} to label. Set the dataset's `split`.")
    return names[0]


def calibration_split(splits: Collection[str], asked: str | None, scored: str) -> str | None:
    """The split whose labels calibrate the confidence: the one asked for, else one of that name."""
    others = sorted(set(splits) - {scored})
    if asked is not None and asked not in others:
        known = f"The other splits are {some(others)}" if others else "There is no other split"
        raise ColdshotError(f"`calibration_split` is {asked!r}, which is being labelled or has no images. {known}.")
    return asked or next((name for name in others if split_kind(name) == "calibration"), None)
