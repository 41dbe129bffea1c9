"""What each label in a label file or a calibration split may do: teach, or measure and calibrate. None does both."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any, NamedTuple

import pyarrow as pa

from coldshot.console import say
from coldshot.dataset.audits import AuditRow, random_part
from coldshot.dataset.shots import one_label_each, shot_candidates
from coldshot.errors import ColdshotError, some
from coldshot.userfiles.class_lookup import ClassLookup
from coldshot.userfiles.label_files import AUDIT, SHOT, Labelled
from coldshot.userfiles.names import folded
from coldshot.userfiles.paths import PathIndex

# The purposes of a label, beside SHOT and AUDIT: in the calibration split, in place of a train split's, an audit's
# row that the user could not decide, and any other such row.
CALIBRATION, TRAIN, UNSURE, PUT_ASIDE = "calibration", "train", "unsure", "put aside"
UNLISTED = -1  # in place of a class, for an image of none of them
NONE = "none"
UNSURE_WORDS = (UNSURE, "?")
# `scored` says that the dataset has its own label for the image, which goes on measuring whatever the user gives.
# `by` is the person, or where a file names none, the file.
GIVEN = pa.schema(
    {"sha256": pa.string(), "class_index": pa.int32(), "purpose": pa.string(), "scored": pa.bool_(), "by": pa.string()}
)


class _Match(NamedTuple):
    file: str
    row: Labelled
    sha256: str
    label: int | None  # a class or UNLISTED; None if blank or unsure

    @property
    def by(self) -> str:
        return self.row.get("by") or self.file.rpartition(" (")[0] or self.file


def files_of(fingerprint: Mapping[str, Any]) -> dict[str, list[Labelled]]:
    """The rows of each label file, under a name for messages."""
    return {
        f"{name} ({source})": rows for source, found in fingerprint.items() for name, rows in found["labels"].items()
    }


def given_labels(
    manifest: pa.Table, classes: pa.Table, files: Mapping[str, Sequence[Labelled]], background: Sequence[str]
) -> pa.Table:
    """A row for each distinct image in a label file or the calibration split."""
    to_label = manifest.filter(manifest["scored"])
    hashes = set(to_label["sha256"].drop_null().to_pylist())
    matches = list(_matches(manifest, hashes, classes, files, background))
    standing = _standing(matches)
    labels = {sha256: match.label for sha256, match in standing.items() if match.label is not None}
    given = dict.fromkeys(standing.keys() & hashes, (UNLISTED, PUT_ASIDE))
    given |= {sha256: (label, SHOT if sha256 in hashes else TRAIN) for sha256, label in labels.items()}

    draws = {row.get("draw", 0) for rows in files.values() for row in rows}
    for file, audit in groupby((match for match in matches if match.row["purpose"] == AUDIT), lambda match: match.file):
        rows = [AuditRow(row["path"], sha256, row.get("draw", 0), bool(row["label"])) for _, row, sha256, _ in audit]
        for sha256 in random_part(file, rows, labels, draws):  # these never teach, even if another file repeats them
            given[sha256] = (labels[sha256], AUDIT) if sha256 in labels else (UNLISTED, UNSURE)

    places = {class_id: index for index, class_id in enumerate(classes["id"].to_pylist())}
    calibrating = manifest.filter(manifest["calibrates"]).to_pydict()
    for sha256, label in one_label_each(zip(calibrating["sha256"], calibrating["label"], strict=True)).items():
        if sha256 not in hashes:
            given[sha256] = places[label], CALIBRATION
    scored = set(to_label["sha256"].filter(to_label["label"].is_valid()).to_pylist())
    by = {sha256: match.by for sha256, match in standing.items()}
    found = [(sha256, *given[sha256], sha256 in scored, by.get(sha256)) for sha256 in sorted(given)]
    return pa.Table.from_pylist([dict(zip(GIVEN.names, row, strict=True)) for row in found], GIVEN)


def _standing(matches: Sequence[_Match]) -> dict[str, _Match]:
    """Each image's one answer. Of those from the review page it is the latest, and all others must agree with it."""
    filled = [match for match in matches if match.row["label"]]
    timed = sorted((match for match in filled if "time" in match.row), key=lambda match: match.row["time"])
    standing = {match.sha256: match for match in timed}
    overruled = [m for m in timed if m.label not in (None, standing[m.sha256].label) and m.by != standing[m.sha256].by]
    if paths := dict.fromkeys(match.row["path"] for match in overruled):
        say(f"Two people gave different answers for {some(paths)}. The later one counts.")
    for match in (match for match in filled if "time" not in match.row):
        earlier = standing.get(match.sha256)
        if not earlier or earlier.label is None:
            standing[match.sha256] = match
        elif match.label not in (None, earlier.label):
            raise ColdshotError(
                f"{match.row['path']} has one label in {earlier.file} and another in {match.file}. Correct one of them."
            )
    return standing


def _matches(
    manifest: pa.Table,
    hashes: set[str],
    classes: pa.Table,
    files: Mapping[str, Sequence[Labelled]],
    background: Sequence[str],
) -> Iterator[_Match]:
    """The filled rows, and an audit's blank ones. `hashes` are those of the images to label."""
    lookup, outside = ClassLookup(classes), {NONE, *map(folded, background)}
    usable = {AUDIT: hashes, SHOT: hashes | shot_candidates(manifest)[0].keys() if files else hashes}

    def label_of(file: str, row: Labelled) -> int | None:
        word = folded(row["label"])
        found = (lookup.find(row["label"])[0] or [UNLISTED] * (word in outside)) if row["label"] else []
        if len(found) > 1 or (row["label"] and not found and word not in UNSURE_WORDS):
            fault = "names several classes, so write the id"
            fault = fault if found else f"is no class's id or name, nor `{NONE}` or `{UNSURE}`"
            raise ColdshotError(f"In {file}, the label {row['label']!r} of {row['path']} {fault}.")
        return found[0] if found else None

    for file, every in files.items():
        strays, rows = [], [row for row in every if row["label"] or row["purpose"] == AUDIT]
        for row, meant in zip(rows, images_of(manifest, rows), strict=True):
            label = label_of(file, row)
            if len(meant) > 1 and row["label"]:
                raise ColdshotError(
                    f"In {file}, {row['path']} is the path of several images. Write more of it, or add `sha256`."
                )
            if found := meant & usable[row["purpose"]]:
                yield _Match(file, row, min(found), label)
            elif row["label"]:
                strays.append(row["path"] or row["sha256"])
        if strays and len(strays) == sum(bool(row["label"]) for row in rows):
            paths = manifest["path"].filter(manifest["scored"]).to_pylist()
            raise ColdshotError(
                f"None of the labelled rows of {file} is among the images to label. It has {some(strays, 2)}, "
                f"and their paths are like {some(paths, 2)}. Correct the paths, or remove the file."
            )
        if strays:
            say(f"{file}: {len(strays)} rows are not among the images to label, and are not used: {some(strays)}")


def images_of(manifest: pa.Table, rows: Sequence[Labelled]) -> list[set[str]]:
    """For each row of one label file, the hashes of the images that it may mean: its own, else those of its path."""
    if all(row["sha256"] for row in rows):
        return [{row["sha256"]} for row in rows]
    paths, hashes, scored = manifest.select(["path", "sha256", "scored"]).drop_null().to_pydict().values()
    meant = []
    for row, places in zip(rows, PathIndex(paths).match([row["path"] for row in rows]), strict=True):
        if len({paths[place] for place in places}) == 1:  # a Parquet file's splits may each have a `0.jpg`
            places = [place for place in places if scored[place]] or places
        meant.append({row["sha256"]} if row["sha256"] else {hashes[place] for place in places})
    return meant
