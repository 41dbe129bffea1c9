import gzip
import os
import shutil
import tarfile

import pytest

from coldshot.errors import ColdshotError
from coldshot.hashing import hash_bytes, hash_file
from coldshot.sources.locating import locate
from coldshot.sources.parquet import ParquetImages
from coldshot.sources.shards import split_in_path
from sample_sources import (
    FORMS,
    assert_is_the_six_images,
    manifest,
    opened,
    png,
    rows,
    scored,
    write_every_form,
    write_parquet,
    write_tar,
)
from samples import write_images


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_dataset_and_fingerprint_in_any_place(tmp_path, form, monkeypatch):
    write_every_form(tmp_path / "here [1]")
    assert_is_the_six_images(source := tmp_path / "here [1]" / form)
    before = opened(source).fingerprint()
    shutil.move(tmp_path / "here [1]", tmp_path / "there")
    monkeypatch.setenv("COLDSHOT_DATA_ROOT", str(tmp_path / "there"))
    assert opened(source).fingerprint() == before
    assert opened(f"s3://bucket/data/{form}").fingerprint() == before


def test_one_image_is_a_dataset(tmp_path):
    [path, _] = write_images(tmp_path, "cat/a.png", "cat/b.png")
    assert scored(path) == {"a.png": None}
    assert dict(opened(path).read([hash_file(path)])) == {hash_file(path): path.read_bytes()}
    assert scored(path.as_uri()) == {"a.png": None}
    assert scored(tmp_path / "*/a.*") == {"cat/a.png": "cat"}


@pytest.mark.parametrize(
    ("path", "split"),
    [
        ("data/validation-00000-of-00002-ab12.parquet", "validation"),
        ("default/partial-train/0000.parquet", "train"),
        ("train/data-00000-of-00001.parquet", "train"),
        ("noisy_test-00000-of-00001.parquet", "noisy_test"),
        ("imagenet1k-train-0007.tar", "train"),
        ("train-data/Test_3.tar", "test"),
        ("contest-000.tar", ""),
    ],
)
def test_the_split_in_a_shards_path(path, split):
    assert split_in_path(path) == split


def test_the_name_of_a_lone_file_gives_no_split(tmp_path):
    path = write_parquet(tmp_path / "train-00000-of-00001.parquet", "ab", [1, -1])
    assert rows(path, "path", "split", "label") == [("row 0", "", "1"), ("row 1", "", None)]
    assert opened(path).fingerprint() == hash_file(path)
    assert rows(tmp_path, "path", "split")[1] == ("train-00000-of-00001.parquet row 1", "train")


def test_only_new_shards_are_scanned_and_only_those_with_wanted_images_are_read(tmp_path, monkeypatch):
    def spy(name):
        real = getattr(ParquetImages, name)
        monkeypatch.setattr(ParquetImages, name, lambda self, file: calls.append(file.path) or real(self, file))

    calls = []
    for name in "ab":
        write_parquet(tmp_path / f"{name}.parquet", name, [0])
    before = opened(tmp_path).fingerprint()
    manifest(tmp_path)
    spy("_scan")
    spy("_images")
    write_parquet(tmp_path / "b.parquet", "b", [1])
    assert opened(tmp_path).fingerprint() != before
    assert rows(tmp_path, "label") == [("0",), ("1",)]
    assert [data for _, data in opened(tmp_path).read([hash_bytes(png("a"))])] == [png("a")]
    assert calls == ["b.parquet", "a.parquet"]


@pytest.mark.parametrize("name", ["a.tar", "a.tar.gz", "a.TGZ"])
def test_webdatasets_labels(tmp_path, name):
    members = {
        "./0.cls": "3\n",
        "./0.jpg": png(0),
        "./0.txt": "a caption",
        "./._0.jpg": b"resource fork",
        "x/1.input.PNG": png(1),
        "x/1.txt": "\ufefftabby cat\r\n",
        "2.v1.png": png(2),
        "2.v1.json": '{"width": 4, "label": "007"}',
        "3.png": png(3),
        "3.json": "{broken",
        "4.png": png(4),
        "4.cls": "-1",
        "5.png": b"",
        "5.json": "8",
        "6.cls": "9",
    }
    path = write_tar(tmp_path / name.lower(), members).rename(tmp_path / name)
    expected = {"0.jpg": "3", "x/1.input.PNG": "tabby cat", "2.v1.png": "007", "3.png": None, "4.png": None}
    assert scored(path) == expected | {"5.png": "8"}


def test_captions_are_no_labels(tmp_path, capsys):
    members = {f"{n}.{e}": png(n) if e == "png" else f"A photo of {n} cats" for n in range(3) for e in ("png", "txt")}
    assert set(scored(write_tar(tmp_path / "a.tar", members)).values()) == {None}
    assert "read as captions" in capsys.readouterr().err


def test_clip_benchmarks_class_names(tmp_path):
    write_tar(tmp_path / "test/0.tar", {"s0.webp": png(0), "s0.cls": "1"})
    (tmp_path / "classnames.txt").write_text("cat\ndog\n")
    assert scored(tmp_path) == {"test/0.tar/s0.webp": "1"}
    assert manifest(tmp_path)[1].to_pydict() == {"label": ["0", "1"], "name": ["cat", "dog"]}


def test_a_tar_of_folders_reads_as_they_do_with_its_hard_links(tmp_path):
    [first, *_] = write_images(tmp_path / "photos", "test/cat/a.png", "test/dog/b.png", "train/cat/c.png")
    os.link(first, first.with_name("copy.png"))
    with tarfile.open(tmp_path / "photos.tar", "w") as archive:
        archive.add(tmp_path / "photos", "photos")
    columns = ("sha256", "split", "label", "scored")
    assert rows(tmp_path / "photos.tar", *columns) == rows(tmp_path / "photos", *columns)


def test_a_folder_with_images_stays_a_folder_of_images(tmp_path):
    write_images(tmp_path, "cat/a.png")
    write_tar(tmp_path / "backup.tar", {"b.png": png(0)})
    assert scored(tmp_path) == {"cat/a.png": "cat"}


@pytest.mark.parametrize("damage", ["in a file", "between files", "a header", "gzip", "html"])
def test_a_damaged_tar_is_never_read_in_part(tmp_path, damage):
    data = write_tar(tmp_path / "a.tar", {f"{n}.png": bytes([n]) * 1024 for n in range(3)}).read_bytes()
    damaged = {
        "in a file": data[:2500],
        "between files": data[:1536],
        "a header": data[:1540] + b"?" + data[1541:],
        "gzip": gzip.compress(data)[:60],
        "html": b"<html>",
    }[damage]
    (path := tmp_path / ("b.tgz" if damage == "gzip" else "b.tar")).write_bytes(damaged)
    with pytest.raises(ColdshotError, match=f"{path.name} is not a tar file, or is cut short"):
        manifest(path)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("s-{08..11}.tar", r"lacks 's-10\.tar', 's-11\.tar', of the 4 files"),
        ("t-{08..11}.tar", "The images are not at"),
        ("s-{0..99999999999}.tar", "more than 100,000 files"),
        ("*.tgz", "The images are not at"),
        ("", "both Parquet files and"),
        ("*.parquet", "have different class names"),
    ],
)
def test_mistakes_are_named(tmp_path, source, message):
    for number in ("08", "09"):
        write_tar(tmp_path / f"s-{number}.tar", {"a.png": png(number)})
        write_parquet(tmp_path / f"{number}.parquet", [number], [0], names=[number])
    assert locate(str(tmp_path / source)) == tmp_path / source
    with pytest.raises(ColdshotError, match=message):
        manifest(tmp_path / source)
