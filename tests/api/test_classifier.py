"""`coldshot.Classifier` and `coldshot classify`, without a project."""

import csv
import io
import shutil
import subprocess
import sys

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from PIL import Image
from typer.testing import CliRunner

import coldshot
from coldshot.classifier import saved
from coldshot.cli import app
from coldshot.config import settings
from coldshot.userfiles.spreadsheet import write_csv
from samples import CHECKOUT, flip_a_byte, half_a_jpeg, picture, write_images

RELEASED = CHECKOUT / "tests/formats" / "v1/classifier.safetensors"


@pytest.fixture
def options(tiny_model):
    return {"model": tiny_model("siglip2"), "precision": "exact", "templates": ["a {}."]}


@pytest.fixture
def classify(tiny_model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "names.txt").write_text("cat\n=dog\n")
    model = ["--model", str(tiny_model("siglip2")), "--precision", "exact", "--templates", "small"]
    return lambda *words: CliRunner().invoke(app, ["classify", *model, *words])


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text)))


def test_a_pil_image_gets_the_vector_of_its_file(tiny_model, tmp_path):
    turned = Image.Exif()
    turned[0x0112] = 6
    see_through, deep = picture(1).convert("P"), Image.fromarray(np.arange(1200, dtype=np.uint16).reshape(30, 40) * 50)
    picture(0).save(tmp_path / "0.jpg", exif=turned)
    see_through.save(tmp_path / "1.png", transparency=see_through.getpixel((0, 0)))
    deep.save(tmp_path / "2.png")
    picture(3).convert("CMYK").save(tmp_path / "3.jpg")
    files, encoder = sorted(tmp_path.iterdir()), coldshot.Encoder(tiny_model("siglip2"), "exact")
    np.testing.assert_allclose(encoder.embed_images(map(Image.open, files)), encoder.embed_images(files), atol=1e-5)


def test_examples_teach_and_their_own_labels_win(options):
    def tinted(colour, count, start=0):
        return [Image.blend(picture(n), Image.new("RGB", (40, 30), colour), 0.8) for n in range(start, start + count)]

    classifier = coldshot.Classifier.fit(examples={"red": tinted("red", 4), "blue": tinted("blue", 4)}, **options)
    found = classifier.predict([*tinted("red", 3, 10), *tinted("blue", 3, 10), *tinted("blue", 1)])
    assert (classifier.method, classifier.classes) == ("few_shot", {"blue": "blue", "red": "red"})
    assert [one.prediction for one in found] == ["red"] * 3 + ["blue"] * 4
    assert (found[-1].confidence, found[-1].top5, classifier.predict([])) == (1, ("blue", "red"), [])


def test_an_example_under_two_labels_takes_no_other_with_it(options):
    clean = {"cat": [picture(1)], "dog": [picture(2)]}
    doubled = {"cat": [picture(0), picture(1)], "dog": [picture(2), picture(0)]}
    expected, found = (coldshot.Classifier.fit(examples=e, **options).predict([picture(3)]) for e in (clean, doubled))
    assert found == expected


def test_a_saved_classifier_comes_back_whole_or_not_at_all(options, tmp_path, monkeypatch):
    classifier, file = coldshot.Classifier.fit(["cat", "dog"], background="wall", **options), tmp_path / "saved"
    classifier.save(file)
    images = [picture(n) for n in range(5)]
    assert coldshot.Classifier.load(file).predict(images) == classifier.predict(images)
    for place in (0.1, 0.9):
        file.unlink()
        classifier.save(file)
        flip_a_byte(file, place)
        with pytest.raises(coldshot.ColdshotError, match="damaged"):
            coldshot.Classifier.load(file)
    with monkeypatch.context() as patch:
        patch.setattr(saved, "CLASSIFIER_VERSION", 3)
        classifier.save(file)
    with pytest.raises(coldshot.ColdshotError, match="format version 3"):
        coldshot.Classifier.load(file)


def test_the_released_format_still_opens():
    found = saved.Saved.read(RELEASED)
    logits = found.head.correct(*found.setup.texts.see(np.eye(2, 4, dtype=np.float32)))
    assert (found.setup.ids, found.decisions.calibration.accept_from, logits.tolist()) == (
        ["cat", "dog"],
        np.inf,
        [[6, 0], [0, 5]],
    )


def test_a_bad_file_in_a_list_is_an_error(options, tmp_path):
    (tmp_path / "bad.jpg").write_bytes(half_a_jpeg())
    classifier = coldshot.Classifier.fit(["cat", "dog"], **options)
    with pytest.raises(coldshot.ColdshotError, match=r"bad\.jpg"):
        classifier.predict([picture(0), tmp_path / "bad.jpg"])
    with pytest.raises(TypeError, match="Pass a list"):
        classifier.predict(picture(0))


def test_the_command_labels_a_messy_folder_or_one_image(classify, tmp_path):
    files = write_images(tmp_path / "photos", "2023/a.png", "2024/b.png", "=c.png")
    (tmp_path / "photos/2023/0 bad.jpg").write_bytes(half_a_jpeg())
    (tmp_path / "photos/copy.png").write_bytes(files[0].read_bytes())
    done = classify("photos", "--classes", "names.txt", "--out", "new/out.csv")
    rows = rows_of((tmp_path / "new/out.csv").read_text())
    assert [row["path"] for row in rows] == ["2023/a.png", "2024/b.png", "'=c.png", "copy.png"]
    assert {rows[0]["top1"], rows[0]["top2"]} == {"cat", "'=dog"}
    assert rows[0] | {"path": ""} == rows[3] | {"path": ""}
    assert "skipped 2023/0 bad.jpg" in done.stderr
    one = classify("photos/2024/b.png", "--classes", "names.txt")
    assert rows_of(one.stdout) == [rows[1] | {"path": "b.png"}]
    assert "images: encoded 0, reused 1" in one.stderr
    again = classify("photos", "--classes", "names.txt", "--out", "new/out.csv", "--transductive")
    assert "4 images labelled by transductive" in again.stderr


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["nowhere", "--classes", "names.txt"], "nowhere"),
        (["photos"], "give the classes"),
        (["photos", "--classes", "missing.txt"], "missing.txt, which does not exist"),
        (["photos", "--classes", "names.txt", "--out", "names.txt"], "holds something other than predictions"),
        (["photos", "--classes", "names.txt", "--out", "a.xlsx"], "end in .csv, .tsv or .parquet"),
        (["photos", "--classes", "names.txt", "--out", "names.txt/x.csv"], "cannot be written"),
        (["photos", "--classes", "names.txt", "--examples", "photos"], "have no labels"),
        (["photos", "--classes", "names.txt", "--examples", "shots"], "'emu' are not in the class file"),
        (["photos", "--classes", "names.txt", "--model", "/no/model"], "neither a folder nor a name"),
        (["photos", "--classifier", "names.txt"], "Leave out --templates"),
    ],
)
def test_a_mistake_gets_one_message_before_any_encoding(classify, tmp_path, words, message):
    write_images(tmp_path, "photos/a.png", "shots/emu/a.png")
    done = classify(*words)
    assert (done.exit_code, type(done.exception)) == (1, SystemExit)
    assert message in done.output
    assert "encoded" not in done.output
    assert (tmp_path / "names.txt").read_text() == "cat\n=dog\n"


def test_help_imports_no_heavy_library():
    loaded = subprocess.check_output([sys.executable, "-c", "import sys, coldshot.cli; print(*sys.modules)"], text=True)
    assert not {"numpy", "pyarrow", "torch", "dvc", "fsspec", "pydantic"} & set(loaded.split())


def test_examples_never_come_from_a_held_out_split_unasked(classify, tmp_path):
    write_images(
        tmp_path, "photos/a.png", *(f"set/{split}/{name}/a.png" for split in ("test", "val") for name in ("cat", "dog"))
    )
    refused = classify("photos", "--examples", "set")
    assert (refused.exit_code, "--examples-split" in refused.output, "encoded" in refused.output) == (1, True, False)
    assert "labelled by semi_supervised" in classify("photos", "--examples", "set", "--examples-split", "val").stderr

    write_images(tmp_path, "set/train/cat/b.png", "set/train/dog/b.png")
    (tmp_path / "set/train/cat/leak.png").write_bytes((tmp_path / "set/test/cat/a.png").read_bytes())
    assert {row["given"] for row in rows_of(classify("set/test", "--examples", "set").stdout)} == {"false"}


def test_saving_replaces_nothing_but_a_classifier(options, tmp_path):
    classifier = coldshot.Classifier.fit(["cat", "dog"], **options)
    (tmp_path / "labels.csv").write_text("path,label")
    weights = shutil.copy(options["model"] / "model.safetensors", tmp_path)
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    for path in (tmp_path / "labels.csv", weights, f"{tmp_path}/sorted/", tmp_path):
        with pytest.raises(coldshot.ColdshotError, match=r"is no classifier|is a folder"):
            classifier.save(path)
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before
    for _ in range(2):
        classifier.save(tmp_path / "saved")
    assert coldshot.Classifier.load(tmp_path / "saved").classes == classifier.classes


@pytest.mark.parametrize("elsewhere", [False, True], ids=["written here", "written on another machine"])
@pytest.mark.parametrize("column", ["label", "prediction", "notes"])
def test_predictions_are_replaced_until_a_person_edits_them(classify, tmp_path, column, elsewhere):
    def run(*more):
        if elsewhere:
            shutil.rmtree(settings.cache_dir() / "written", ignore_errors=True)
        return classify("photos", "--classes", "names.txt", "--out", "out.csv", *more)

    write_images(tmp_path, "photos/a.png", "photos/b.png")
    assert (run().exit_code, run().exit_code) == (0, 0)
    rows = [row | {column: "mine"} for row in rows_of((tmp_path / "out.csv").read_text())]
    write_csv(tmp_path / "out.csv", pa.Table.from_pylist(rows))
    assert "has been edited" in run().output
    assert "has been edited" in run("--examples", "out.csv").output
    assert [row[column] for row in rows_of((tmp_path / "out.csv").read_text())] == ["mine"] * 2


def test_the_ending_of_out_gives_its_format(classify, tmp_path):
    write_images(tmp_path, "photos/a.png")
    for name in ("o.parquet", "o.parquet", "o.tsv"):
        assert classify("photos", "--classes", "names.txt", "--out", name).exit_code == 0
    assert pq.read_table(tmp_path / "o.parquet")["path"].to_pylist() == ["a.png"]
    assert (tmp_path / "o.tsv").read_text().startswith("path\tprediction\t")
