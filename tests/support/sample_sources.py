"""Datasets in each format, and their manifests."""

import io
import json
import tarfile
import zipfile

import pyarrow as pa
import pyarrow.parquet as pq

from coldshot.dataset.manifest import build_manifest
from coldshot.sources.locating import locate
from coldshot.sources.opening import open_source
from coldshot.sources.source import Choices
from samples import encoded, picture


def png(seed):
    return encoded(picture(seed))


def opened(source, **options):
    return open_source(locate(str(source)), Choices.of(options))


def manifest(source, **options):
    fingerprint = {"source": str(source), "images": opened(source, **options).fingerprint(), "labelled": True}
    return build_manifest(fingerprint | options)


def rows(source, *columns, **options):
    return [tuple(row[column] for column in columns) for row in manifest(source, **options)[0].to_pylist()]


def scored(source, **options):
    return {path: label for path, label, is_scored in rows(source, "path", "label", "scored", **options) if is_scored}


def write_tar(path, members):
    path.parent.mkdir(parents=True, exist_ok=True)
    with tarfile.open(path, "w:gz" if path.name.endswith("gz") else "w") as archive:
        for name, content in members.items():
            data = content.encode() if isinstance(content, str) else content
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return path


def write_zip(path, members):
    path.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def write_folder(path, members):
    for name, content in members.items():
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        (path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def write_parquet(path, seeds, labels, names=("cat", "dog")):
    """As `datasets` writes an Image and a ClassLabel."""
    path.parent.mkdir(parents=True, exist_ok=True)
    features = {"image": {"_type": "Image"}, "label": {"names": list(names), "_type": "ClassLabel"}}
    images = pa.array([{"bytes": png(seed)} for seed in seeds], pa.struct({"bytes": pa.binary(), "path": pa.string()}))
    about = {"huggingface": json.dumps({"info": {"features": features}})}
    pq.write_table(pa.table({"image": images, "label": labels}, metadata=about), path, row_group_size=2)
    return path


IMAGES = [(split, label) for split in ("calibration", "test", "train") for label in ("cat", "dog")]
FORMS = [
    "folder",
    "table.csv",
    "coop.json",
    "parquet",
    "parquet/*/*.parquet",
    "tar",
    "all.zip",
    "tar/{calibration,test,train}-{0..1}.tar",
]


def write_every_form(root):
    """The same six images, each the picture of "split/label", under each name in FORMS."""
    coop, table = {}, ["path,label,split"]
    for split, label in IMAGES:
        number, data, path = ["cat", "dog"].index(label), png(f"{split}/{label}"), f"folder/{split}/{label}/é #1%.png"
        (root / path).parent.mkdir(parents=True)
        (root / path).write_bytes(data)
        table.append(f"{path},{label},{split}")
        coop.setdefault(split, []).append([path, number, label])
        write_parquet(root / f"parquet/data/{split}-0000{number}-of-00002.parquet", [f"{split}/{label}"], [number])
        write_tar(root / f"tar/{split}-{number}.tar", {"a.png": data, "a.cls": label})
    write_zip(root / "all.zip", {f"all/{split}/{label}/é.png": png(f"{split}/{label}") for split, label in IMAGES})
    (root / "table.csv").write_text("\n".join(table), encoding="utf-8")
    (root / "coop.json").write_text(json.dumps(coop))
    (root / "parquet/README.md").write_text("About")


def assert_is_the_six_images(source):
    table, labels = manifest(source)
    names = {row["label"]: row["name"] or row["label"] for row in labels.to_pylist()}
    found = table.to_pylist()
    assert [(row["split"], names[row["label"]], row["scored"], row["calibrates"]) for row in found] == [
        (split, label, split == "test", split == "calibration") for split, label in IMAGES
    ]
    expected = {row["sha256"]: png(f"{split}/{label}") for row, (split, label) in zip(found, IMAGES, strict=True)}
    del expected[found[0]["sha256"]]
    assert sorted(opened(source).read(expected)) == sorted(expected.items())
