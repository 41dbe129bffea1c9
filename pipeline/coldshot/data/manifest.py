"""The manifest: one row for each image of a dataset."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import pyarrow as pa

from coldshot import settings
from coldshot.console import say
from coldshot.data.datasets import open_source
from coldshot.data.splits import calibration_split, scored_split
from coldshot.errors import ColdshotError

MANIFEST = pa.schema(
    dict.fromkeys(("path", "sha256", "split", "label", "problem"), pa.string())
    | dict.fromkeys(("scored", "calibrates"), pa.bool_())
)
LABELS = pa.schema({"label": pa.string(), "name": pa.string()})


def build_manifest(fingerprint: Mapping[str, Any]) -> tuple[pa.Table, pa.Table]:
    """The manifest, and the labels that occur, each with the name that the dataset gives it, if any.

    The labels stand apart so that adding an image reruns no text stage, and renaming a class no image stage.
    """
    source, labelled = fingerprint["source"], fingerprint["labelled"]
    images = open_source(settings.locate(source))
    if images.fingerprint() != fingerprint["images"]:
        raise ColdshotError(f"{source} has changed since the `inputs` stage ran. Run `dvc repro` again.")
    entries = images.entries()
    counts = Counter(entry.split for entry in entries if entry.sha256)
    if not counts:
        raise ColdshotError(f"There are no images in {source}.")
    scored = scored_split(counts, fingerprint["split"])
    calibrating = calibration_split(counts, fingerprint["calibration_split"], scored)
    rest = "".join(f"; {count} in {name or 'no split'} left aside" for name, count in counts.items() if name != scored)
    say(f"{counts[scored]} images to label{f' in {scored}' if scored else ''}{rest}")

    rows = [
        entry._asdict()
        | {
            "label": entry.label if labelled else None,
            "scored": entry.split == scored,
            "calibrates": entry.split == calibrating,
        }
        for entry in entries
    ]
    names = images.label_names() if labelled else {}
    found = {entry.label for entry in entries if labelled and entry.label is not None}
    labels = [{"label": label, "name": names.get(label)} for label in sorted(found | names.keys())]
    return pa.Table.from_pylist(rows, MANIFEST), pa.Table.from_pylist(labels, LABELS)


def images_to_label(manifest: pa.Table) -> dict[str, str]:
    """The first path of each distinct image in the scored split and the calibration split, by hash."""
    paths: dict[str, str] = {}
    wanted = manifest["scored"].to_numpy() | manifest["calibrates"].to_numpy()
    for row in manifest.filter(wanted).select(["sha256", "path"]).drop_null().to_pylist():
        paths.setdefault(row["sha256"], row["path"])
    return paths
