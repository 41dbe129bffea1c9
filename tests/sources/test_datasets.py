import json
import os
import shutil
import unicodedata
from collections import Counter
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from coldshot.dataset.manifest import images_to_label
from coldshot.errors import ColdshotError
from coldshot.hashing import hash_bytes
from coldshot.sources.locating import locate
from coldshot.sources.opening import open_source
from coldshot.store import file_memory
from coldshot.store.file_memory import FileMemory
from sample_sources import manifest, scored
from samples import CHECKOUT, encoded, picture, write_images

PNGS = [encoded(picture(seed)) for seed in range(3)]


@pytest.mark.parametrize(
    ("paths", "expected"),
    [
        ("a.png b.png", {"a.png": None, "b.png": None}),
        ("cat/a.png dog/deep/b.png c.png", {"c.png": None, "cat/a.png": "cat", "dog/deep/b.png": "dog"}),
        ("train/cat/a.png test/dog/b.png val/cat/c.png", {"test/dog/b.png": "dog"}),
        ("Train/cat/a.png Validation/cat/c.png extra/d.png", {"Validation/cat/c.png": "cat"}),
        ("train/cat/a.png test/b.png", {"test/b.png": None}),
        ("train/cat/a.png", {"train/cat/a.png": "cat"}),
        ("bus/a.png train/b.png", {"bus/a.png": "bus", "train/b.png": "train"}),
        ("valid/a.png invalid/b.png", {"invalid/b.png": "invalid", "valid/a.png": "valid"}),
    ],
)
def test_folder_layouts(tmp_path, paths, expected):
    write_images(tmp_path, *paths.split())
    assert scored(tmp_path) == expected


def test_splits_can_be_empty_chosen_or_unclear(tmp_path):
    write_images(tmp_path, "train/cat/a.png", "other/dog/b.png")
    with pytest.raises(ColdshotError, match="which of the splits 'other', 'train'"):
        scored(tmp_path)
    write_images(tmp_path, "val/owl/c.png")
    (tmp_path / "test/cat").mkdir(parents=True)
    assert scored(tmp_path) == {"val/owl/c.png": "owl"}
    assert scored(tmp_path, split="train", labelled=False) == {"train/cat/a.png": None}
    assert manifest(tmp_path)[1]["label"].to_pylist() == ["cat", "dog", "owl"]
    with pytest.raises(ColdshotError, match="`split` is 'test', but the dataset has no images there"):
        scored(tmp_path, split="test")
    with pytest.raises(ColdshotError, match="There are no images"):
        scored(tmp_path / "test")


def test_clutter_is_neither_an_image_nor_a_class(tmp_path):
    images = ["cat/a.JPEG", "cat/b.Png", "cat/no ending", "cat/odd.jpg_large"]
    write_images(tmp_path, *images, "cat/._a.jpg", "__MACOSX/cat/a.jpg", ".ipynb_checkpoints/a.png", "cat/Thumbs.db")
    (tmp_path / "notes").mkdir()
    for name in (".DS_Store", "README", "cat/labels.txt", "notes/a.xml"):
        (tmp_path / name).write_text("text")
    os.mkfifo(tmp_path / "cat/pipe.jpg")
    assert scored(tmp_path) == dict.fromkeys(images, "cat")


def test_links_are_followed_but_not_in_circles(tmp_path):
    write_images(tmp_path, "elsewhere/a.png", "images/dog/b.png")
    (tmp_path / "images/cat").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "images/dog/loop").symlink_to(tmp_path / "images")
    (tmp_path / "images/dog/gone.png").symlink_to("nowhere")
    (tmp_path / "images/dog/self.png").symlink_to("self.png")
    assert {entry.path: entry.problem for entry in open_source(tmp_path / "images").entries()} == {
        "cat/a.png": None,
        "dog/b.png": None,
        "dog/gone.png": "a broken link",
        "dog/self.png": "a broken link",
    }


def test_the_fingerprint_is_the_same_for_another_order_place_and_spelling_of_accents(tmp_path):
    paths = ["b/1.png", "café/2.png", "a/3.png"]
    write_images(tmp_path / "linux", *paths)
    for path in reversed(paths):
        (copy := tmp_path / "mac" / unicodedata.normalize("NFD", path)).parent.mkdir(parents=True)
        shutil.copy(tmp_path / "linux" / path, copy)
    assert open_source(tmp_path / "linux").fingerprint() == open_source(tmp_path / "mac").fingerprint()
    wanted = images_to_label(manifest(tmp_path / "linux")[0])
    assert dict(open_source(tmp_path / "mac").read(wanted)).keys() == wanted.keys()


def test_a_file_that_changes_after_the_scan_is_not_read_under_its_old_hash(tmp_path):
    [path] = write_images(tmp_path, "a.png")
    source = open_source(tmp_path)
    [entry] = source.entries()
    path.write_bytes(PNGS[0])
    assert list(source.read({entry.sha256})) == []


def test_hashes_are_remembered_until_a_file_changes_even_with_its_mtime_put_back(tmp_path, monkeypatch):
    reads, path = [], tmp_path / "a"

    def content(file):
        reads.append(file)
        return file.read_text()

    def remembered():
        with FileMemory(tmp_path, content) as memory:
            return memory(path)

    path.write_text("old")
    monkeypatch.setattr(file_memory, "SETTLED_SECONDS", 3600)
    assert (remembered(), remembered(), len(reads)) == ("old", "old", 2)
    monkeypatch.setattr(file_memory, "SETTLED_SECONDS", -1)
    assert (remembered(), remembered(), len(reads)) == ("old", "old", 3)
    before = path.stat()
    while path.stat().st_ctime_ns == before.st_ctime_ns:
        path.write_text("new")
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert remembered() == "new"


def test_the_data_root_takes_the_longest_tail(tmp_path, monkeypatch):
    for folder in ("pets/images", "images"):
        (tmp_path / folder).mkdir(parents=True)
    monkeypatch.setenv("COLDSHOT_DATA_ROOT", str(tmp_path))
    assert locate("/home/ann/pets/images") == tmp_path / "pets/images"
    assert locate(r"D:\data\pets\images") == tmp_path / "pets/images"
    assert locate("/home/ann/cars") == Path("/home/ann/cars")


def parquet(tmp_path, metadata=None, **columns):
    pq.write_table(pa.table(columns, metadata=metadata), tmp_path / "images.parquet", row_group_size=2)
    return tmp_path / "images.parquet"


def test_parquet_as_hugging_face_stores_it(tmp_path):
    features = {"info": {"features": {"label": {"names": ["tabby_cat", "dog", "owl"], "_type": "ClassLabel"}}}}
    images = [{"bytes": data, "path": path} for data, path in zip([*PNGS, None], ["a", None, "c", "d"], strict=True)]
    path = parquet(tmp_path, {"huggingface": json.dumps(features)}, image=images, label=[1, 0, -1, 0])
    rows, labels = manifest(path)
    assert scored(path) == {"a": "1", "row 1": "0", "c": None, "d": "0"}
    assert rows["problem"].to_pylist() == [None, None, None, "the row holds no image bytes"]
    assert labels.to_pydict() == {"label": ["0", "1", "2"], "name": ["tabby_cat", "dog", "owl"]}
    assert list(open_source(path).read({hash_bytes(PNGS[2])})) == [(hash_bytes(PNGS[2]), PNGS[2])]


def test_parquet_with_plain_bytes_splits_and_pandas_floats(tmp_path):
    path = parquet(tmp_path, jpg=PNGS, Label=[3.0, 7.0, float("nan")], split=["train", "test", "test"])
    assert scored(path) == {"row 1": "7", "row 2": None}


def test_parquet_mistakes_are_named(tmp_path):
    with pytest.raises(ColdshotError, match=r"needs a column `image`.*'url'"):
        open_source(parquet(tmp_path, url=["x"]))
    with pytest.raises(ColdshotError, match="one label for each image"):
        open_source(parquet(tmp_path, image=PNGS[:1], labels=[[1, 2]]))
    (tmp_path / "images.parquet").write_text("version https://git-lfs")
    with pytest.raises(ColdshotError, match="cannot be read as Parquet"):
        open_source(tmp_path / "images.parquet")


def test_the_demo_is_small_and_balanced():
    demo = CHECKOUT / "demo/fashion-mnist.parquet"
    counts = Counter((entry.split, entry.label) for entry in open_source(demo).entries())
    assert demo.stat().st_size < 500_000
    assert (len(counts), set(counts.values())) == (20, {16})
