"""The stages, `classify`, `export` and Python give the same answers."""

import io
import re
import shutil

import pyarrow.csv
import pytest
from typer.testing import CliRunner

import coldshot
from coldshot.cli import app
from coldshot.methods.recommended import unlabelled
from samples import write_images

COLUMNS = ("prediction", "confidence", "low_confidence", "top2", "unlisted")


def answers(rows):
    return {row["path"].removeprefix("test/"): [row[column] for column in COLUMNS] for row in rows}


def assert_same(table, expected):
    found = answers(table.to_pylist())
    assert found.keys() == expected.keys()
    for path, row in found.items():
        assert row == [pytest.approx(cell, abs=2e-4) if isinstance(cell, float) else cell for cell in expected[path]]


@pytest.mark.parametrize("count", [2, 60, 1000])
def test_every_interface_gives_the_pipelines_answers_by_default(project, tiny_model, monkeypatch, count):
    names, model = [f"thing {number}" for number in range(count)], tiny_model("siglip2")
    shutil.rmtree(images := project.home / "images")
    sizes = {"train": 2, "test": 6}
    write_images(
        images, *(f"{split}/{name}/{n}.png" for split in sizes for name in names[:4] for n in range(sizes[split]))
    )
    (classes := project.home / "names.txt").write_text("\n".join(names))
    edits = {"prompts.templates": "auto", "prompts.contexts": "small", "fewshot.shots": [16], "fewshot.adapters": []}
    for key, value in (edits | {"datasets.main.classes": str(classes), "hierarchy.enabled": False}).items():
        project.set(key, value)
    project.repro(COLDSHOT_BATCH_SIZE=512)
    monkeypatch.setenv("COLDSHOT_CACHE_DIR", str(project.home / "user-cache"))
    monkeypatch.chdir(project.root)

    def command(*words):
        done = CliRunner().invoke(app, [*map(str, words)], catch_exceptions=False)
        assert (done.exit_code, set(re.findall(r"encoded (\d+)", done.stderr)) - {"0"}) == (0, set()), done.output
        return done.stdout

    def classify(*flags):
        return pyarrow.csv.read_csv(io.BytesIO(command("classify", images / "test", *flags).encode()))

    plain = ["--classes", classes, "--model", model, "--precision", "exact"]
    for method, flags in {
        "zero_shot": ["--alone"],
        "transductive": [],
        "few_shot": ["--examples", images, "--alone"],
        "semi_supervised": ["--examples", images],
    }.items():
        expected = answers(coldshot.Project().dataset().predictions(method).to_pylist())
        assert_same(classify(*plain, *flags, "--views", "flipped"), expected)
        assert classify(*plain, *flags)["prediction"].to_pylist() == [row[0] for row in expected.values()]
        command("export", saved := project.home / f"{method}.safetensors", "--method", method)
        assert_same(classify("--classifier", saved), expected)
        examples = images if "--examples" in flags else None
        fitted = coldshot.Classifier.fit(names, examples=examples, model=model, precision="exact", views=["flipped"])
        assert_same(fitted.predict_dataset(images / "test", "--alone" not in flags), expected)


def test_past_the_transductive_sample_renaming_changes_no_answer(tiny_model, tmp_path, monkeypatch):
    monkeypatch.setattr(unlabelled, "MOST_SCORES", 3 * 50)
    paths = write_images(tmp_path, *(f"{n}.png" for n in range(80)))
    classifier = coldshot.Classifier.fit(
        ["cat", "dog", "owl"], model=tiny_model("siglip2"), precision="exact", templates=["a {}"]
    )
    forwards, backwards = (classifier.predict(given, transductive=True) for given in (paths, paths[::-1]))
    assert [one.confidence for one in forwards] == pytest.approx([one.confidence for one in backwards[::-1]], abs=1e-5)
    assert forwards != classifier.predict(paths)
