"""What `classify` and Python make of a dataset's layout."""

import csv
import io

import pytest
from typer.testing import CliRunner

import coldshot
from coldshot.cli import app
from samples import picture, write_images


@pytest.fixture
def options(tiny_model):
    return {"model": tiny_model("siglip2"), "precision": "exact", "templates": "small"}


@pytest.fixture
def classify(options, tmp_path, monkeypatch):
    """A function from the arguments to each row's label and listed classes, and what was said."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "names.txt").write_text("cat\ndog\nowl\n")

    def run(words):
        done = CliRunner().invoke(app, ["classify", *(f"--{k}={v}" for k, v in options.items()), *words.split()])
        rows = list(csv.DictReader(io.StringIO(done.stdout))) if not done.exit_code else []
        ids = {row[f"top{place}"] for row in rows for place in (1, 2, 3)} - {""}
        return [row["label"] for row in rows], ids, done.output

    return run


def test_numbered_folders_are_said_to_be_labels_unless_they_are_declared_none(classify, tmp_path):
    write_images(tmp_path, "a/0/a.png", "a/1/b.png", "b/1/a.png", "b/2/b.png")
    labels, ids, said = classify("a --classes names.txt")
    assert (labels, ids) == (["0", "1"], {"0", "1", "2"})
    assert "0 is 'cat'. If they are no classes, give `--unlabelled`" in said
    assert classify("a --classes names.txt --unlabelled")[:2] == (["", ""], {"cat", "dog", "owl"})
    labels, _, said = classify("b --classes names.txt")
    assert (labels, "`--numbered-from 1`" in said) == ([], True)
    assert classify("b --classes names.txt --numbered-from 1")[1] == {"1", "2", "3"}


def test_unclear_folders_stop_the_run_only_where_they_must_give_the_classes(classify, tmp_path):
    write_images(tmp_path, "in/home/cat/a.png", "in/wood/owl/b.png")
    labels, _, said = classify("in")
    assert (labels, "`--folders any/class`" in said) == ([], True)
    assert classify("in --folders any/class")[:2] == (["cat", "owl"], {"cat", "owl"})
    assert classify("in/home/cat --examples in --folders any/class")[:2] == ([""], {"cat", "owl"})
    labels, ids, said = classify("in --classes names.txt")
    assert (labels, ids, "hold only folders" in said) == (["", ""], {"cat", "dog", "owl"}, True)


def test_no_way_in_ends_with_a_lone_class_and_no_background(classify, options, tmp_path):
    write_images(tmp_path, "in/holiday/a.png")
    assert "only one class, 'holiday'" in classify("in")[2]
    assert classify("in --background wall")[0] == ["holiday"]
    for given in ({"classes": ["cat"]}, {"examples": {"cat": [picture(0)]}}):
        with pytest.raises(coldshot.ColdshotError, match="only one class"):
            coldshot.Classifier.fit(**given, **options)
