"""The manifest: one row for each image of a dataset."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import pyarrow as pa

from coldshot.console import say
from coldshot.dataset.holdout import hold_out
from coldshot.errors import ColdshotError, some
from coldshot.sources.layouts.summary import describe, usable_labels
from coldshot.sources.opening import Origin
from coldshot.sources.source import Choices, Entry, flag
from coldshot.sources.splits import calibration_split, scored_splits, split_kind
from coldshot.userfiles.class_file import check_label_count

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
    asked, kept = fingerprint.get("split"), fingerprint.get("calibration_split")
    images = Origin.of(fingerprint).open()
    say(describe(images.layout(), Choices.of(fingerprint), asked))
    entries = images.entries()
    if images.fingerprint() != fingerprint["images"]:
        raise ColdshotError(f"{source} has changed since the `inputs` stage ran. Run `dvc repro` again.")
    if not (splits := {entry.split for entry in entries if entry.sha256}):
        raise ColdshotError(f"There are no images in {source}.{f' {_problems(entries)}.' if entries else ''}")
    with_labels = {entry.split for entry in entries if entry.sha256 and entry.label is not None}
    scored = scored_splits(splits, with_labels, asked, kept)
    calibrating = calibration_split(with_labels if labelled else (), kept, scored)
    to_label = [entry for entry in entries if entry.split in scored]
    if 2 * sum(not entry.sha256 for entry in to_label) > len(to_label):
        raise ColdshotError(f"Most of the images in {source} cannot be read. {_problems(to_label)}.")

    rows: list[dict[str, Any]] = []
    for entry in usable_labels(entries, labelled, asked):
        calibrates = entry.split == calibrating and entry.label is not None
        rows.append(entry._asdict() | {"scored": entry.split in scored, "calibrates": calibrates})
    names = images.label_names() if labelled else {}
    found = {row["label"] for row in rows if row["label"] is not None} | names.keys()
    check_label_count(found, source)
    if count := fingerprint.get("holdout"):
        hold_out(rows, count, fingerprint.get("holdout_seed", 0))
    say(_summary(rows, bool(count)))
    spare = sorted(name for name in with_labels - {calibrating} if split_kind(name) in ("val", "test"))
    if labelled and asked is None and spare and not with_labels & set(scored):
        say(f"Those to label have no labels, so they give no accuracy. For one, give {flag('split', spare[0])}.")
    return pa.Table.from_pylist(rows, MANIFEST), label_table(found, names)


def label_table(found: set[str], names: Mapping[str, str]) -> pa.Table:
    labels = [{"label": label, "name": names.get(label)} for label in sorted(found | names.keys())]
    return pa.Table.from_pylist(labels, LABELS)


def _problems(entries: Sequence[Entry]) -> str:
    return some((f"{entry.path}: {entry.problem}" for entry in entries if entry.problem), 3)


def _summary(rows: Sequence[Mapping[str, Any]], held_out: bool) -> str:
    def use(row: Mapping[str, Any]) -> str:
        place = f" in {row['split']}" if row["split"] else ""
        if row["scored"]:
            return f"images to label{place}"
        if row["calibrates"]:
            return f"{place} to calibrate the confidence".strip()
        if split_kind(row["split"]) == "train" and (held_out or row["label"] is not None):
            return "held out as shots" if held_out else f"{place} for shots".strip()
        return f"{place or 'in no split'} left aside".strip()

    uses = Counter(use(row) for row in sorted(rows, key=lambda row: not row["scored"]) if row["sha256"])
    return "; ".join(f"{count} {what}" for what, count in uses.items())


def images_to_label(manifest: pa.Table) -> dict[str, str]:
    """The first path of each distinct image in the scored split and the calibration split, by hash."""
    paths: dict[str, str] = {}
    wanted = manifest["scored"].to_numpy() | manifest["calibrates"].to_numpy()
    for row in manifest.filter(wanted).select(["sha256", "path"]).drop_null().to_pylist():
        paths.setdefault(row["sha256"], row["path"])
    return paths
