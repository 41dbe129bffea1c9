"""Datasets as they are downloaded or exported, each as a folder, a tar and a zip."""

import io
import json
import zipfile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from coldshot.errors import ColdshotError
from coldshot.hashing import hash_bytes, hash_json
from coldshot.sources import folder
from coldshot.sources.layouts.folders import by_names, by_top_level
from sample_sources import manifest, opened, rows, scored, write_folder, write_parquet, write_tar, write_zip

WRITERS = {"data": write_folder, "data.tar": write_tar, "data.zip": write_zip}


@pytest.fixture(params=WRITERS)
def dataset(request, tmp_path):
    """A function from images' paths and other files to a dataset. No image is decoded here, so any bytes do."""

    def write(images, files=None):
        members = {path: path.encode() for path in images.split()} | (files or {})
        return WRITERS[request.param](tmp_path / request.param, members)

    return write


def places(source, images, **options):
    """Each image's `split:label`."""
    found = {path: f"{split}:{label or ''}" for path, split, label in rows(source, "path", "split", "label", **options)}
    return " ".join(found[path] for path in images.split())


@pytest.mark.parametrize(
    ("images", "expected"),
    [
        ("v1/pets/cat/a.png v1/pets/dog/b.png cover.png", ":cat :dog :"),
        ("x/x/train/cat/a.png x/x/val/dog/b.png", "train:cat val:dog"),
        ("images/a.png images/b.png", ": :"),
        ("training_set/cat/a.png TestSet/dog/b.png single/c.png", "train:cat test:dog single:"),
        ("p_train/p_train/cat/a.png p_test/p_test/cat/b.png p_pred/p_pred/c.png", "train:cat test:cat p_pred:"),
        ("train/train/cat/a.png train/train/dog/b.png test/test/c.png", "train:cat train:dog test:"),
        ("train/a.png test1/b.png", "train: test1:"),
        ("train/cat/images/a.png train/dog/images/b.png test/whatever/c.png", "train:cat train:dog test:"),
        ("train/good/a.png test/good/b.png test/torn/c.png", "train:good test:good test:torn"),
        ("train/train/a.png train/bus/b.png test/train/c.png", "train:train train:bus test:train"),
        ("train/cat/a.png test/cat/b.png all/train/cat/c.png all/test/cat/d.png", "train:cat test:cat all: all:"),
        ("cat/train/a.png cat/test/b.png dog/train/c.png", "train:cat test:cat train:dog"),
        ("a/abbey/a.png b/bar/indoor/b.png", ":abbey :bar_indoor"),
        ("cat/2020/a.png dog/batch_2/b.png", ":cat :dog"),
        ("train/a.png train_set/b.png doll/c.png", ":train :train_set :doll"),
        ("bullet_train/a.png test_tube/b.png", ":bullet_train :test_tube"),
        ("cat/a.png dog/b.png Unsorted/new/c.png unlabeled_images/d.png", ":cat :dog : :"),
        ("train/cat/a.png test/cat/b.png unlabelled/2021/c.png", "train:cat test:cat unlabelled:"),
    ],
)
def test_folders(dataset, images, expected):
    assert places(dataset(images), images) == expected


@pytest.mark.parametrize(
    ("images", "cause", "folders", "expected"),
    [
        ("w/pet/cat/a.png w/pet/dog/b.png w/bird/owl/c.png", "hold only folders", "any/any/class", ":cat :dog :owl"),
        ("pet/cat/a.png bird/owl/c.png", "hold only folders", "class", ":pet :bird"),
        ("images/cat/a.png images/dog/b.png assets/c.png", "hold only folders", "any/class", ":cat :dog :"),
        ("fold1/n01/a.png fold2/n02/b.png", "hold only folders", "any/class", ":n01 :n02"),
        ("cat/a.png dog/b.png test/c.png", "'test', which may be a split", "class", ":cat :dog :test"),
        ("cat/a.png dog/b.png pets/cat/c.png pets/dog/d.png", "second copy", "class", ":cat :dog :pets :pets"),
    ],
)
def test_unclear_folders_stop_the_run_until_the_flag_that_it_names(dataset, images, cause, folders, expected):
    source = dataset(images)
    with pytest.raises(ColdshotError, match=f"{cause}.*`--folders {folders}` \\(`folders: {folders}`"):
        manifest(source)
    assert places(source, images, folders=folders) == expected
    assert set(rows(source, "label", "scored", labelled=False)) == {(None, True)}


names = st.sampled_from(["cat", "dog", "owl", "7", "n01", "bullet_train", "Sea lake", "photos"])


@given(st.sets(names, min_size=2), st.sets(st.sampled_from(["train", "Test", "valid"])), st.lists(names, max_size=2))
def test_wrappers_change_no_split_and_no_label(classes, splits, wrappers):
    folders = [(*split, name) for split in [(split,) for split in splits] or [()] for name in classes]
    wrapped = by_names([(*wrappers, *above) for above in folders], packed=False)
    assert (list(wrapped.places.values()), wrapped.doubt) == (list(by_top_level(folders).places.values()), None)


def task(image, *choices):
    answers = [{"was_cancelled": False, "result": [{"value": {"choices": [choice]}}]} for choice in choices]
    return {"id": 1, "data": {"image": f"/data/upload/7/0a1b2c3d-{image}"}, "annotations": answers}


def as_parquet(**columns):
    pq.write_table(pa.table(columns), buffer := io.BytesIO())
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("metadata.csv", "file_name,text,label\npics/1.png,a,cat\npics/2.png,b,dog\npics/3.png,c,"),
        ("pics/metadata.jsonl", '{"file_name": "1.png", "label": "cat"}\n\n{"file_name": "2.png", "label": ["dog"]}'),
        ("metadata.parquet", as_parquet(file_name=["pics/1.png", "pics/2.png"], label=["cat", "dog"])),
        ("pics/_classes.csv", "filename, Unlabeled, cat, dog\n1.png, 0, 1, 0\n2.png, 0, 0, 1\n3.png, 1, 0, 0"),
        ("labels.json", json.dumps({"classes": ["dog", "cat"], "labels": {"1": 1, "2": {"label": "dog"}, "3": None}})),
        ("labels.json", json.dumps({"1.png": "cat", "2.png": "dog"})),
        ("x.csv", "image,by,cat,dog\n1,Ann,1.0,0.0\n2,Bo,0.0,1.0\n"),
        ("anything.csv", "id;breed\n1;cat\n2;dog\n3;"),
        ("notes/labels.txt", "pics/1.png cat\npics/2.png dog\n"),
        ("project-7.json", json.dumps([task("1.png", "cat", "cat"), task("2.png", "dog"), task("3.png")])),
        ("project-7.csv", "id,choice,image\n2,cat,/data/local-files/?d=x/pics/1.png\n1,dog,/data/local-files/?d=2.png"),
    ],
    ids=lambda value: value if len(value) < 20 else "",
)
def test_label_files_beside_the_images(dataset, name, content, capsys):
    images = "pics/1.png pics/2.png pics/3.png"
    source = dataset(images, {name: content, "sample_submission.csv": "id,label\n3,cat", "pics/3.CR3": "raw"})
    assert places(source, images) == ":cat :dog :"
    assert capsys.readouterr().err.startswith(
        f"Found 3 images. Their labels come from {name}: 2 classes, 'cat', 'dog'; 1 without a label.\n"
        "Left out 2 other files: 1 .cr3, 1 .csv.\n"
    )


@pytest.mark.parametrize(
    ("images", "files", "expected"),
    [
        ("train/1.png train/2.png test/1.png", {"labels.csv": "id,label\n1,a\n2,a"}, "train:a train:a test:"),
        ("train/1.png test/2.png", {"train.csv": "id,has_cactus\n1,yes\n2,yes"}, "train:yes test:"),
        ("img/a.png img/b.png", {"train.csv": "image,label\na,cat", "test.csv": "image\nb"}, "train:cat test:"),
        ("part_1/a.png part_1/b.png part_2/c.png", {"x.csv": "image_id,dx\na,nv\nb,mel\nc,nv"}, ":nv :mel :nv"),
        ("img/a.png img/b.png docs/labels.png", {"labels.csv": "id,label\na,cat\nb,dog"}, ":cat :dog :"),
        ("a.png b.png", {"a.cls": "cat", "b.json": '{"label": "dog"}'}, ":cat :dog"),
        ("00000/a.png 00001/b.png", {"00000_stats.json": "{}", "00001_stats.json": "{}"}, ": :"),
        ("0.png 1.png 2.png", {"labels.csv": "id,label\n0,cat\n1,dog"}, ": : :"),
        ("a.png b.png", {"labels.csv": "path,prediction,confidence,label\na.png,cat,1,cat"}, ": :"),
        (
            "train/n01/images/a.png train/n02/images/b.png val/images/c.png",
            {"train/n01/n01_boxes.txt": "a.png\t0\t1\t2\t3", "val/val_annotations.txt": "c.png\tnb\t0\t1\t2\t3"},
            "train:n01 train:n02 val:nb",
        ),
    ],
)
def test_which_images_a_label_file_means(dataset, images, files, expected):
    assert places(dataset(images, files), images) == expected


@pytest.mark.parametrize(
    ("name", "content"), [("words.txt", "7\tcat, true cat\n8\tdog\n"), ("label_map.json", '{"7": "cat", "8": "dog"}')]
)
def test_a_file_of_names_for_the_codes(dataset, name, content):
    source = dataset("a.png b.png", {"labels.csv": "file,label\na.png,7\nb.png,7", name: content})
    assert manifest(source)[1].to_pylist() == [{"label": "7", "name": "cat"}]


@pytest.mark.parametrize(
    ("images", "files", "message", "options", "expected"),
    [
        (
            "cat/a.png cat/b.png dog/c.png",
            {"x.csv": "path,label\ncat/a.png,cat\ncat/b.png,dog"},
            "folders and x.csv disagree.*--metadata x.csv",
            {"metadata": "x.csv"},
            ":cat :dog :",
        ),
        (
            "a.png",
            {"new.csv": "path,label\na.png,cat", "old.csv": "path,label\na.png,dog"},
            "and new.csv has 'cat'.*--metadata",
            {"metadata": "o*"},
            ":dog",
        ),
        (
            "a.png",
            {"x.csv": "path,cat,dog\na.png,1,1"},
            "Line 2 .* 'cat', 'dog'.*--label-column",
            {"label_column": "Dog"},
            ":1",
        ),
        (
            "a.png",
            {"labels.csv": "path,label\nb.png,cat"},
            "none of the images.*--unlabelled",
            {"labelled": False},
            ":",
        ),
        ("a.png", {"labels.csv": "path,label\na.png,é".encode("cp1252")}, "UTF-8", {"labelled": False}, ":"),
        ("a.png", {"x.csv": "path,label\na.png,cat;dog"}, "the labels 'cat', 'dog'", {"labelled": False}, ":"),
        ("img/a.png img/a.jpg", {"x.csv": "id,label\na,cat"}, "may be any of", {"labelled": False}, ": :"),
    ],
)
def test_unclear_label_files_stop_the_run_until_a_flag_settles_it(dataset, images, files, message, options, expected):
    source = dataset(images, files)
    with pytest.raises(ColdshotError, match=message):
        manifest(source)
    assert places(source, images, **options) == expected


@pytest.mark.parametrize(
    ("images", "files", "note"),
    [
        ("a.png", {"x.csv": "file,by,dark,blurred\na.png,Ann,1,1"}, "If one of 'by', 'dark', 'blurred' holds them"),
        ("a.png", {"x.csv": "file,coat\na.png,long"}, "If one of 'coat' holds them, give `--label-column NAME`"),
        ("a.png", {"imagelabels.mat": "?"}, "No labels of these images were found in 'imagelabels.mat'"),
        ("a.png", {"x.csv": "path,label\na.png,cat\nb.png,dog"}, "1 rows of x.csv name no image"),
        ("cat/a.png dog/b.png", {"labels.csv": "path,label\na,b,c"}, "labels.csv was not read"),
        ("cat/a.png dog/b.png", {"x.csv": "path,label\ncat/a.png,0"}, "x.csv has other labels for them"),
        ("bus/a.png train/b.png", {}, "'train' counts as a class"),
        ("cat/a.png dog/pug/b.png", {}, "Folders inside a class count as that class: 'dog/pug'"),
        ("val/cat/a.png test/b.png", {}, "`--split val`"),
    ],
)
def test_what_may_be_a_slip_is_said(dataset, images, files, note, capsys):
    manifest(dataset(images, files))
    assert note in capsys.readouterr().err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"folders": "cat/dog"}, "Give split, class or any"),
        ({"folders": "any/class"}, "deep enough"),
        ({"metadata": "x.csv"}, "no such file"),
        ({"label_column": "x"}, "No label file has the column 'x'"),
    ],
)
def test_a_choice_that_fits_nothing_is_named(dataset, options, message):
    with pytest.raises(ColdshotError, match=message):
        manifest(dataset("cat/a.png dog/b.png"), **options)


def test_a_folders_layout_is_known_before_any_image_is_read(tmp_path, monkeypatch):
    monkeypatch.delattr(folder, "hash_file")
    source = write_folder(tmp_path, {"a.png": "a", "metadata.csv": "file_name,label\na.png,cat"})
    assert [entry.label for entry in opened(source).layout().entries] == ["cat"]


@pytest.mark.parametrize(
    ("path", "split", "label", "labelled"),
    [("train/cat/a.png", "train", "cat", True), ("DCIM/trip/a.png", "", "DCIM", False)],
)
def test_the_fingerprint_of_plain_folders_is_a_released_format(tmp_path, path, split, label, labelled):
    source = write_folder(tmp_path, {path: "a", "notes.csv": "x"})
    expected = hash_json([[[path, hash_bytes(b"a"), split, label, None]], {}])
    assert opened(source, labelled=labelled).fingerprint() == expected


def test_a_label_file_beside_archives_is_read_and_fingerprinted(tmp_path):
    for split in ("train", "test"):
        write_zip(tmp_path / f"{split}.zip", {f"{split}/1.png": split})
    marks = set()
    for label in ("cat", "dog"):
        (tmp_path / "trainLabels.csv").write_text(f"id,label\n1,{label}")
        assert rows(tmp_path, "split", "label") == [("test", None), ("train", label)]
        marks.add(opened(tmp_path).fingerprint())
    assert len(marks) == 2


def test_parquet_beside_tars_may_only_describe_them(tmp_path):
    write_tar(tmp_path / "00000.tar", {"0.jpg": "a"})
    (tmp_path / "00000.parquet").write_bytes(as_parquet(key=["0"], status=["success"]))
    assert scored(tmp_path) == {"00000.tar/0.jpg": None}


def test_another_column_of_parquet_as_the_labels(tmp_path):
    path = tmp_path / "a.parquet"
    path.write_bytes(as_parquet(image=[b"a"], label=["cat"], coat=["long"]))
    assert (scored(path), scored(path, label_column="coat")) == ({"row 0": "cat"}, {"row 0": "long"})
    with pytest.raises(ColdshotError, match="`label_column` is 'x'"):
        manifest(write_parquet(path, "a", [0]), label_column="x")


@pytest.mark.parametrize(
    ("name", "content"),
    [("train.csv", "id,label\n1,cat"), ("export.json", json.dumps([task("2.png", "cat")]))],
    ids=["ids", "label studio"],
)
def test_a_table_given_by_itself_finds_its_images_below_its_folder(tmp_path, name, content):
    write_folder(tmp_path, {"train/1.png": "a", "test/1.png": "b", "train/2.png": "c", name: content})
    assert scored(tmp_path / name) == {f"train/{1 if name == 'train.csv' else 2}.png": "cat"}


def test_a_zip_from_macos_or_windows(tmp_path):
    path = write_zip(tmp_path / "a.zip", {"cafXX\\a.png": "a", "dog/b.png": "b", "__MACOSX/dog/._b.png": "c"})
    path.write_bytes(path.read_bytes().replace(b"XX", "é".encode()))  # UTF-8, without the flag that says so
    assert scored(path) == {"café/a.png": "café", "dog/b.png": "dog"}


@pytest.mark.parametrize(("damage", "message"), [("cut", "cut short"), ("bit", "damaged"), ("lock", "password")])
def test_a_zip_is_never_read_in_part(tmp_path, damage, message):
    with zipfile.ZipFile(path := tmp_path / "a.zip", "w") as archive:
        archive.writestr("a.png", "picture")
        archive.infolist()[0].flag_bits |= damage == "lock"
    data = path.read_bytes()
    path.write_bytes({"cut": data[:-9], "bit": data.replace(b"picture", b"pictura"), "lock": data}[damage])
    with pytest.raises(ColdshotError, match=message):
        manifest(path)
