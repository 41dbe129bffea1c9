"""Which labelled images are the shots."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from coldshot.hashing import hash_bytes
from coldshot.sources.splits import split_kind

TRAIN_SEED = 0  # orders a train split, where `fewshot.max_train` takes only a part of it
SHOTS = pa.schema({"seed": pa.int64(), "label": pa.string(), "rank": pa.int32(), "sha256": pa.string()})


def one_label_each(labelled: Iterable[tuple[str | None, str | None]]) -> dict[str, str]:
    """From pairs of a hash and a label, the label of each image that has exactly one."""
    labels = defaultdict(set)
    for sha256, label in labelled:
        if sha256 and label is not None:
            labels[sha256].add(label)
    return {sha256: min(found) for sha256, found in labels.items() if len(found) == 1}


def shot_candidates(manifest: pa.Table) -> tuple[dict[str, str], dict[str, str]]:
    """The label and a path, by hash, of each training image. None is scored, calibrates, or has two labels."""
    rows = manifest.to_pylist()
    held_out = {row["sha256"] for row in rows if row["scored"] or row["calibrates"]}
    rows = [row for row in rows if row["sha256"] not in held_out and split_kind(row["split"]) == "train"]
    return one_label_each((row["sha256"], row["label"]) for row in rows), {
        row["sha256"]: row["path"] for row in rows[::-1]
    }


def draw_shots(labels: Mapping[str, str], bad: Collection[str], count: int, seeds: Sequence[int]) -> pa.Table:
    """Each class's first `count` images in an order hashed from the seed and their content.

    So fewer shots are a subset of more, and renaming a file changes nothing.
    """
    by_label = defaultdict(list)
    for sha256, label in labels.items():
        if sha256 not in bad:
            by_label[label].append(sha256)
    rows = [
        {"seed": seed, "label": label, "rank": rank, "sha256": sha256}
        for seed in seeds
        for label, hashes in sorted(by_label.items())
        for rank, (_, sha256) in enumerate(sorted((hash_bytes(f"{seed} {h}".encode()), h) for h in hashes)[:count])
    ]
    return pa.Table.from_pylist(rows, SHOTS)


def shot_sizes(drawn: pa.Table, ids: Sequence[str]) -> NDArray[np.intp]:
    """(K,): how many images of each class `draw_shots` drew, which is the same for every seed."""
    sizes = Counter(drawn["label"].to_pylist())
    return np.array([sizes[class_id] for class_id in ids], np.intp) // max(1, len(drawn["seed"].unique()))
