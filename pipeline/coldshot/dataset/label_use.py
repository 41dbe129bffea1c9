"""The labels that may teach or calibrate a classifier, apart from those of the train split."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import takewhile

import pyarrow as pa

from coldshot.console import say
from coldshot.errors import ColdshotError, some
from coldshot.files import tidy
from coldshot.userfiles.class_lookup import ClassLookup
from coldshot.userfiles.label_files import AUDIT, SHOT, Labelled
from coldshot.userfiles.names import folded

CALIBRATION = "calibration"
UNLISTED = -1  # in place of a class, for an image of none of them
NONE = "none"
GIVEN = pa.schema({"sha256": pa.string(), "class_index": pa.int32(), "purpose": pa.string()})


def given_labels(
    manifest: pa.Table, classes: pa.Table, files: Mapping[str, Sequence[Labelled]], background: Sequence[str]
) -> pa.Table:
    """A row for each distinct image in a label file or the calibration split."""
    given: dict[str, tuple[int, str, str]] = {}
    for file, path, sha256, index, purpose in _from_files(manifest, classes, files, background):
        before, other, earlier = given.setdefault(sha256, (index, purpose, file))
        if before != index:
            raise ColdshotError(f"{path} has one label in {earlier} and another in {file}. Correct one of them.")
        if other != purpose:  # what a classifier has learnt from cannot calibrate it
            given[sha256] = index, SHOT, earlier
    rows = [(sha256, index, purpose) for sha256, (index, purpose, _) in given.items()]

    scored, labels = set(manifest["sha256"].filter(manifest["scored"]).to_pylist()), defaultdict(set)
    for row in manifest.filter(manifest["calibrates"]).select(["sha256", "label"]).drop_null().to_pylist():
        labels[row["sha256"]].add(row["label"])
    places = {class_id: index for index, class_id in enumerate(classes["id"].to_pylist())}
    rows += [(s, places[min(found)], CALIBRATION) for s, found in labels.items() if len(found) == 1 and s not in scored]
    return pa.Table.from_pylist([dict(zip(GIVEN.names, row, strict=True)) for row in sorted(rows)], GIVEN)


def _from_files(
    manifest: pa.Table, classes: pa.Table, files: Mapping[str, Sequence[Labelled]], background: Sequence[str]
) -> Iterator[tuple[str, str, str, int, str]]:
    images, by_path = manifest.filter(manifest["scored"]).select(["path", "sha256"]).drop_null(), defaultdict(set)
    for path, sha256 in zip(*images.to_pydict().values(), strict=True) if files else ():
        by_path[tidy(path)].add(sha256)
    hashes, lookup = set(images["sha256"].to_pylist()), ClassLookup(classes)
    outside = {NONE, *map(folded, background)}
    for file, rows in files.items():
        strays = []
        for row in (filled := _filled(file, rows)):
            found = lookup.find(row["label"])[0] or [UNLISTED] * (folded(row["label"]) in outside)
            if len(found) != 1:
                fault = "names several classes, so write the id" if found else f"is no class's id or name, nor `{NONE}`"
                raise ColdshotError(f"In {file}, the label {row['label']!r} of {row['path']} {fault}.")
            path = row["path"] if row["path"] in by_path else row["path"].removeprefix("'").removeprefix("./")
            sha256, *others = [row["sha256"]] if row["sha256"] else by_path.get(path, [""])
            if others:
                raise ColdshotError(f"In {file}, {path} is the path of several images. Add the column `sha256`.")
            if sha256 in hashes:
                yield file, path, sha256, found[0], row["purpose"]
            else:
                strays.append(path or sha256)
        if strays and len(strays) == len(filled):
            raise ColdshotError(
                f"None of the labelled rows of {file} is among the images to label. It has {some(strays, 2)}, "
                f"and their paths are like {some(by_path, 2)}. Correct the paths, or remove the file."
            )
        if strays:
            say(f"{file}: {len(strays)} rows are not among the images to label, and are not used: {some(strays)}")


def _filled(file: str, rows: Sequence[Labelled]) -> list[Labelled]:
    """An audit counts down to its first blank. Were the hard images passed over, the rest would be no random sample."""
    audit = [row for row in rows if row["purpose"] == AUDIT]
    run = list(takewhile(lambda row: row["label"], audit))
    later = [row for row in audit[len(run) :] if row["label"]]
    if later:
        say(f"{file}: the audit has no label for {audit[len(run)]['path']}, so the {len(later)} after it are shots.")
    return [
        *run,
        *(row | {"purpose": SHOT} for row in later),
        *(r for r in rows if r["purpose"] == SHOT and r["label"]),
    ]
