"""Which labelled images are the shots."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

import pyarrow as pa

from coldshot.hashing import hash_bytes
from coldshot.sources.splits import split_kind

SHOTS = pa.schema({"seed": pa.int64(), "label": pa.string(), "rank": pa.int32(), "sha256": pa.string()})


def shot_candidates(manifest: pa.Table) -> tuple[dict[str, str], dict[str, str]]:
    """The label and a path, by hash, of each training image. None is scored, calibrates, or has two labels."""
    labels, paths, scored = defaultdict(set), dict[str, str](), set()
    columns = manifest.select(["sha256", "path", "split", "label", "scored", "calibrates"]).to_pydict().values()
    for sha256, path, split, label, is_scored, calibrates in zip(*columns, strict=True):
        if is_scored or calibrates:
            scored.add(sha256)
        elif sha256 and label is not None and split_kind(split) == "train":
            labels[sha256].add(label)
            paths.setdefault(sha256, path)
    return {sha256: min(found) for sha256, found in labels.items() if len(found) == 1 and sha256 not in scored}, paths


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
