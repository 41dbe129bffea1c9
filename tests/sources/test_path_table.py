import csv
import io
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from coldshot.errors import ColdshotError
from coldshot.project.fingerprints.sources import of_file
from coldshot.sources.path_table import read_path_table
from coldshot.sources.source import AbsentError
from sample_sources import opened, rows, scored
from samples import write_images


@pytest.fixture
def table(tmp_path):
    write_images(tmp_path, "in/a.png", "in/b  c.png", "in/" + unicodedata.normalize("NFD", "é.png"), "out.png")

    def write(text):
        (tmp_path / "in/table.csv").write_bytes(text.encode())
        return tmp_path / "in/table.csv"

    return write


@pytest.mark.parametrize(
    "text",
    [
        "path,label\na.png,007\nb  c.png,NA\né.png,\n../out.png,café",
        '\ufeff"Path","Label"\r\n"./a.png","007"\r\n\r\n,\r\nb  c.png,NA\r\né.png\r\n..\\out.png,cafe\u0301\r\n',
        "My images;;\n;;\n Class ; notes ; File name \n007;x, y; a.png \nNA;;b  c.png\n ;;é.png\ncafé\xa0;;../out.png",
        "\timage\turl\tlabel\n0\ta.png\tx\t007\n1\tb  c.png\tx\tNA\n2\té.png\tx\t\n3\t..\\in\\..\\out.png\tx\tcafé",
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(table, text):
    assert scored(table(text)) == {"a.png": "007", "b  c.png": "NA", "é.png": None, "../out.png": "café"}
    assert rows(table(text), "problem") == [(None,)] * 4


words = st.text(st.characters(categories=["L", "N", "P"], max_codepoint=0x17F, exclude_characters="/\\."), min_size=1)


@given(st.lists(st.tuples(words, words), min_size=1, max_size=5), st.sampled_from(",;\t"))
def test_any_table_that_a_csv_writer_saves_comes_back(table, listed, delimiter):
    csv.writer(text := io.StringIO(), delimiter=delimiter).writerows([("path", "label"), *listed])
    assert [(image.path, image.label) for image in read_path_table(table(text.getvalue())).images] == listed


def test_absolute_paths_and_the_floats_that_pandas_writes_beside_blanks(table, tmp_path):
    out = (tmp_path / "out.png").as_posix()
    assert scored(table(f"path,label\na.png,3.0\né.png,\n{out},10.0")) == {"a.png": "3", "é.png": None, out: "10"}


def test_the_rows_outside_train_are_labelled(table):
    text = "path,label,split\na.png,cat,Train\né.png,,\nb  c.png,dog,\n../out.png,dog,train"
    assert scored(table(text)) == {"é.png": None, "b  c.png": "dog"}


def test_a_missing_file_shifts_no_row_and_mostly_missing_files_stop_the_run(table):
    text = "path,label\na.png,cat\ngone.png,owl\né.png,dog\n"
    assert rows(table(text), "label", "problem") == [("cat", None), ("owl", "No such file or directory"), ("dog", None)]
    with pytest.raises(ColdshotError, match=r"Most of the images .*gone\.png: No such file"):
        scored(table(text + "table.csv,cat\n.,cat"))


def test_what_may_be_a_slip_is_pointed_out(table, capsys):
    assert scored(table("path,coat\na.png,short")) == {"a.png": None}
    assert scored(table("path,label\na.png,Cat\né.png,cat")) == {"a.png": "Cat", "é.png": "cat"}
    notes = capsys.readouterr().err
    assert "If one of 'coat' holds them, give `--label-column NAME`" in notes
    assert "'Cat and cat'" in notes


def test_a_teammate_with_the_table_and_no_images_keeps_the_fingerprint(table):
    def fingerprint(before):
        return of_file(before, "images", str(path), lambda at: opened(at).fingerprint())

    path = table("path\na.png")
    before = fingerprint({})
    (path.parent / "a.png").unlink()
    assert fingerprint(before) == before
    with pytest.raises(AbsentError, match=r"The first should be at .*in.a\.png"):
        fingerprint({})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a.png,cat", "needs a header with the column `path`"),
        ("path,label\n", "lists no images"),
        ("path,label\na.png,cat, big", "Line 2 .* more cells than the header"),
        ('path,label\na.png,"cat\né.png,dog', "stray quotation mark"),
        ("path,label\na.png,cat\n,dog", "Line 3 .* has no path"),
        ("path,label,Label\na.png,a,b", "more than one `label` column"),
    ],
)
def test_mistakes_are_named(table, text, message):
    with pytest.raises(ColdshotError, match=message):
        opened(table(text))
