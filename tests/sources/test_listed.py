"""The layouts of the VDT paper's datasets."""

import json

import pytest

from coldshot.dataset.classes import build_classes
from coldshot.dataset.manifest import build_manifest
from coldshot.errors import ColdshotError
from coldshot.sources.opening import open_source
from samples import write_images


def read(path):
    fingerprint = {"source": str(path), "labelled": True, "split": None, "images": open_source(path).fingerprint()}
    manifest, labels = build_manifest(fingerprint)
    names = build_classes(labels, None).to_pydict()
    rows = [(row["path"], row["label"], row["scored"], bool(row["sha256"])) for row in manifest.to_pylist()]
    return rows, dict(zip(names["id"], names["name"], strict=True))


@pytest.mark.parametrize("folder", ["", "images", "2750", "UCF-101-midframes"])
def test_coops_split_file_by_itself_or_by_its_folder(tmp_path, folder):
    [first, *_] = write_images(tmp_path / folder, "x/a.png", "x/b.png", "unlisted.png")
    split = {
        "train": [["x\\a.png", 10, "2012 Audi S4"]],
        "test": [["x/b.png", 2, "2012 BMW"], ["gone.png", 2, "2012 BMW"]],
    }
    (file := tmp_path / "split_zhou_Cars.json").write_text(json.dumps(split))
    rows = [("x/a.png", "10", False, True), ("x/b.png", "2", True, True), ("gone.png", "2", True, False)]
    assert read(file) == read(tmp_path) == (rows, {"2": "2012 bmw", "10": "2012 audi s4"})
    source = open_source(file)
    assert [data for _, data in source.read([source.entries()[0].sha256])] == [first.read_bytes()]
    before = source.fingerprint()
    file.write_text(json.dumps(split).replace("BMW", "Mini"))
    assert open_source(file).fingerprint() != before


def test_fgvc_aircraft(tmp_path):
    write_images(tmp_path / "images", "01.jpg", "02.jpg")
    (tmp_path / "variants.txt").write_text("F/A-18\n707-320\nCessna 172\n")
    (tmp_path / "images_variant_train.txt").write_text("01 Cessna 172\n")
    (tmp_path / "images_variant_test.txt").write_text("02 F/A-18\n")
    rows = [("01.jpg", "2", False, True), ("02.jpg", "0", True, True)]
    assert read(tmp_path) == (rows, {"0": "f/a-18", "1": "707-320", "2": "cessna 172"})


def test_cub(tmp_path):
    write_images(tmp_path / "images", "004.Ani/a.jpg", "004.Ani/b.jpg")
    files = {
        "images.txt": "1 004.Ani/a.jpg\n2 004.Ani/b.jpg\n",
        "image_class_labels.txt": "1 4\n2 4\n",
        "train_test_split.txt": "1 0\n2 1\n",
        "classes.txt": "4 004.Groove_billed_Ani\n",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    rows = [("004.Ani/a.jpg", "4", True, True), ("004.Ani/b.jpg", "4", False, True)]
    assert read(tmp_path) == (rows, {"4": "groove billed ani"})


@pytest.mark.parametrize(
    ("split", "message"),
    [
        ([], "must map train, val and test"),
        ({"test": [["a.png", 0]]}, r"where \[path, label, class name\] should be"),
        ({"test": [["a.png", 0, "cat"], ["b.png", 0, "dog"]]}, "both 'cat' and 'dog'"),
        ({"test": [["a.png", 0, "cat"]]}, "neither beside it nor in images"),
    ],
)
def test_mistakes_are_named(tmp_path, split, message):
    (tmp_path / "split.json").write_text(json.dumps(split))
    with pytest.raises(ColdshotError, match=message):
        open_source(tmp_path / "split.json")
