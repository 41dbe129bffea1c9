import pytest
from hypothesis import given
from hypothesis import strategies as st

from coldshot.errors import ColdshotError
from coldshot.userfiles.class_file import read_class_file
from coldshot.userfiles.class_list import as_list, typed_names

PETS = ["cat", "big dog", "owl"]


@pytest.fixture
def names(tmp_path):
    def read(text, ending=".txt"):
        (file := tmp_path / f"classes{ending}").write_text(text, encoding="utf-8", newline="")
        return [listed["name"] for listed in read_class_file(file)]

    return read


@given(
    st.sampled_from(["", "name\n", "Class names\n\n", "My pets:\n", "# Pets\n---\n", "CATEGORIES\n=====\n"]),
    st.sampled_from(["{}", "- {}", "\u2022\t{}", '"{}"', "'{}',", "{};", "\t{}\t", "| {} |", "  - \u201c{}\u201d"]),
    st.sampled_from(["\n", "\r\n", "\r", "\n\n", "\u2028", "\n# more\n"]),
)
def test_what_is_typed_round_the_names_is_no_part_of_them(names, above, form, gap):
    assert names(above + gap.join(map(form.format, PETS))) == PETS


@pytest.mark.parametrize(
    "listed",
    [
        ["tench, Tinca tinca", "crane, bird"],
        ["1 star", "2 stars", "3 stars"],
        ["stage 0", "stage 1"],
        ["2012 Audi", "2007 BMW"],
        ["Boeing 737", "Airbus 320"],
        ["2-door coupe", "4-door sedan"],
        ["001.Albatross", "002.Auklet"],
        ["01_cat", "02_dog"],
        ["0", "1", "2"],
        ["1,000 yen", "5,000 yen"],
        ["7 up", "cola", "#2 pencil", "- minus", '"air quotes"', "label"],
        ["[background]", "+", "-", "[other]"],
    ],
)
def test_names_that_only_look_like_something_else_stay(names, listed):
    assert names("\n".join(listed)) == listed


def test_a_first_class_that_is_a_heading_goes_below_one(names):
    assert names("name\nlabel\nbox") == ["label", "box"]
    assert names("id\ncat\ndog", ".csv") == ["cat", "dog"]


@pytest.mark.parametrize("ending", [".txt", ".csv"])
@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("cat, dog, owl\n", "all its names on one line"),
        ("cat;dog", "all its names on one line"),
        ("cat\tdog", "all its names on one line"),
        ("Classes:\ncat, dog, owl", "on one line|looks like a table"),
        ("cat, dog,\nowl, fox", "looks like a table"),
        ("label,name\ncat,a cat\ndog,", "looks like a table"),
        ("Class\tColour\ncat\t\ndog\t", "looks like a table"),
        ("label, name\ncat, a cat", "looks like a table"),
        ("c\tcat\nd\tdog", "looks like a table"),
        ("0 cat\n1 dog", "are numbered"),
        ("1. cat\n2. dog", "are numbered"),
        ("nr animal\n3) cat\n17) dog", "are numbered"),
        ("cat: 0\ndog: 1", "are numbered"),
        ('[\n"cat",\n"dog"\n]', "code or markup"),
        ("names = {0: 'cat',\n1: 'dog'}", "code or markup"),
        ("<!DOCTYPE html>\n<p>cat", "code or markup"),
        ("{\\rtf1\\ansi\n\\f0 cat\\\ndog}", "rich text"),
    ],
)
def test_a_file_that_is_no_list_is_named_for_what_it_is(names, text, message, ending):
    with pytest.raises(ColdshotError, match=message):
        names(text, ending)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id\ncat\ndog", "may be a heading"),
        ("My pets\n\nName\ncat\ndog", "a title and the heading 'Name'"),
        ("Pets:\ncat\nBirds:\nowl", "the heading 'Birds:'"),
    ],
)
def test_a_line_that_may_be_no_name_is_named(names, text, message):
    with pytest.raises(ColdshotError, match=message):
        names(text)


def test_a_column_of_notes_is_left_aside(names):
    assert names("Pets\n\nNotes;Name\nsee Ann;cat\n;big dog\n;owl\nto do;", ".csv") == PETS


def test_an_option_with_commas_holds_names_unless_it_names_a_file(names, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a,b").touch()
    typed = typed_names('label, sofa/couch,"crane, bird",')
    assert typed == names(as_list(typed)) == ["label", "sofa/couch", "crane, bird"]
    assert [typed_names(option) for option in ("a,b", "cats,dogs.txt", "imagenet", "http://host/a,b")] == [None] * 4
