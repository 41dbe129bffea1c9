"""Holding some labelled images out as shots, for a dataset without a train split."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from coldshot.console import say
from coldshot.errors import ColdshotError, some
from coldshot.hashing import hash_bytes
from coldshot.sources.splits import split_kind


def hold_out(rows: Sequence[dict[str, Any]], count: int, seed: int) -> None:
    """Move each class's first `count` images, and every copy of them, from the scored rows to the train split.

    The order is hashed from the seed and the content: fewer are a subset of more, and renaming changes nothing.
    """
    images = [row for row in rows if row["sha256"]]
    if any(not row["scored"] and row["label"] is not None and split_kind(row["split"]) == "train" for row in images):
        raise ColdshotError("The dataset has a train split, which gives the shots. Set its `holdout` to null.")
    labels = defaultdict(set)
    for row in images:
        if row["scored"] and row["label"] is not None:
            labels[row["sha256"]].add(row["label"])
    calibrating = {row["sha256"] for row in images if row["calibrates"]}
    ranked = defaultdict(list)
    for sha256, found in labels.items():
        if len(found) == 1 and sha256 not in calibrating:
            ranked[min(found)].append((hash_bytes(f"holdout {seed} {sha256}".encode()), sha256))
    if not ranked:
        raise ColdshotError("`holdout` takes labelled images, and the dataset has none. Set it to null.")

    held = {sha256 for found in ranked.values() for _, sha256 in sorted(found)[:count]}
    for row in images:
        if row["scored"] and row["sha256"] in held:
            row.update(split="train", scored=False)
    left = {row["label"] for row in images if row["scored"]}
    if not left:
        raise ColdshotError(f"`holdout` is {count}, which leaves no image to label. Lower it.")
    if emptied := sorted(ranked.keys() - left):
        say(f"`holdout` takes every labelled image of {some(emptied)}, so accuracy leaves those classes out")
