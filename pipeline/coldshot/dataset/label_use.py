"""The labels that may teach or calibrate a classifier, apart from those of the train split."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import takewhile

import pyarrow as pa

from coldshot.console import say
from coldshot.errors import ColdshotError, some
from coldshot.userfiles.class_lookup import ClassLookup
from coldshot.userfiles.label_files import AUDIT, SHOT, Labelled
from coldshot.userfiles.names import folded
from coldshot.userfiles.paths import PathIndex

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
    hashes = set(manifest["sha256"].filter(manifest["scored"]).drop_null().to_pylist())
    lookup, outside = ClassLookup(classes), {NONE, *map(folded, background)}
    for file, rows in files.items():
        strays, filled = [], _filled(file, rows)
        for row, meant in zip(filled, images_of(manifest, filled), strict=True):
            found = lookup.find(row["label"])[0] or [UNLISTED] * (folded(row["label"]) in outside)
            if len(found) != 1:
                fault = "names several classes, so write the id" if found else f"is no class's id or name, nor `{NONE}`"
                raise ColdshotError(f"In {file}, the label {row['label']!r} of {row['path']} {fault}.")
            if len(meant) > 1:
                raise ColdshotError(
                    f"In {file}, {row['path']} is the path of several images. Write more of it, or add `sha256`."
                )
            if meant & hashes:
                yield file, row["path"], min(meant), found[0], row["purpose"]
            else:
                strays.append(row["path"] or row["sha256"])
        if strays and len(strays) == len(filled):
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
            places = [place for place in places if scored[place]]
        meant.append({row["sha256"]} if row["sha256"] else {hashes[place] for place in places})
    return meant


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
