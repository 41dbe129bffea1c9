import csv
import io

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from coldshot.dataset.classes import build_classes
from coldshot.dataset.manifest import LABELS
from coldshot.errors import ColdshotError
from coldshot.userfiles.class_file import read_class_file


@pytest.fixture
def classes(tmp_path):
    def build(labels, text=None, ending=".txt"):
        given = labels if isinstance(labels, dict) else dict.fromkeys(labels.split())
        file = tmp_path / f"classes{ending}"
        file.write_bytes(text if isinstance(text, bytes) else (text or "").encode())
        table = pa.table([list(given), list(given.values())], schema=LABELS)
        rows = build_classes(table, None if text is None else read_class_file(file)).to_pylist()
        return [(row["id"], row["name"]) for row in rows]

    return build


@pytest.mark.parametrize(
    ("label", "name"),
    [
        ("AnnualCrop", "annual crop"),
        ("004.Groove_billed_Ani", "groove billed ani"),
        ("apple_pie", "apple pie"),
        ("n02085620-Chihuahua", "chihuahua"),
        ("iPhone", "iphone"),
        ("USBCable", "usb cable"),
        ("t-shirt", "t-shirt"),
        ("737-300", "737-300"),
        ("Crème_brûlée", "crème brûlée"),
    ],
)
def test_folder_names_become_words(classes, label, name):
    assert classes(label) == [(label, name)]


def test_a_leading_number_goes_only_if_every_folder_has_one(classes):
    assert classes("10_owl 2_cat") == [("2_cat", "cat"), ("10_owl", "owl")]
    assert classes("7_up cola") == [("7_up", "7 up"), ("cola", "cola")]
    assert [name for _, name in classes("2007_Audi 2012_Audi 2012_BMW")] == ["2007 audi", "2012 audi", "2012 bmw"]


def test_numbered_folders_index_the_list(classes):
    names = [f"name {letter}" for letter in "abcdefghijkl"]
    table = dict(classes("0 1 10 002", "\n".join(names)))
    assert [table[label] for label in ("0", "1", "002", "10", "11")] == [names[n] for n in (0, 1, 2, 10, 11)]


def test_a_list_matches_folders_across_spellings_and_may_add_classes(classes):
    assert classes("AnnualCrop apple_pie sea_lake", "Apple Pie\nriver, wide\nannual crop\nsea_lake") == [
        ("apple_pie", "Apple Pie"),
        ("river, wide", "river, wide"),
        ("AnnualCrop", "annual crop"),
        ("sea_lake", "sea lake"),
    ]


def test_a_datasets_own_names_serve_and_are_matched_before_numbers(classes):
    assert classes({"0": "tabby_cat", "1": "dog"}) == [("0", "tabby cat"), ("1", "dog")]
    assert classes({"0": "tabby_cat", "1": "dog"}, "dog\ntabby cat") == [("1", "dog"), ("0", "tabby cat")]


def test_namesakes_stay_apart(classes):
    assert classes("0 1", "missile\nmissile") == [("0", "missile"), ("1", "missile")]
    assert classes("", "crane\ncrane") == [("crane", "crane"), ("crane (2)", "crane")]


def test_imagenets_synset_list(classes):
    text = "n01440764 tench, Tinca tinca\nn01443537 goldfish, Carassius auratus\n"
    assert classes("n01443537", text) == [("n01440764", "tench"), ("n01443537", "goldfish")]


@pytest.mark.parametrize(
    "text",
    [
        'id,name\n007,"no, null"\nNA,café {50%}\n',
        '\ufeff"ID","Name"\r\n"007","no, null"\r\n\r\n,\r\n"NA","café {50%}"',
        "My classes;;\n;;\n name ; notes ; id \nno, null;x;007\ncafe\u0301  {50%} ;;NA\n",
        "class_id\tclass name\n007\tno, null\nNA\tcafé\xa0{50%}\n",
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(classes, text):
    assert classes("007 NA", text, ".csv") == [("007", "no, null"), ("NA", "café {50%}")]


@pytest.mark.parametrize("above", ["", "Name\r\n", "My list\n\nClass name\n", "sep=;\nname;\n", "# From Ann\nlabel\n"])
def test_one_column_from_a_spreadsheet_is_a_list(classes, above):
    assert classes("", above + '"cat, big"\r\nlabel\r\n', ".csv") == [("cat, big", "cat, big"), ("label", "label")]


def test_a_list_copied_with_its_code_fence(classes):
    assert classes("", "```text\ncat\n```\n") == [("cat", "cat")]


words = st.text(st.characters(categories=["L", "N", "P", "Sm"], max_codepoint=0x17F), min_size=1, max_size=8)


@given(st.dictionaries(words, words, min_size=1, max_size=5), st.sampled_from(",;\t"))
def test_any_table_that_a_csv_writer_saves_comes_back(classes, table, delimiter):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows([("id", "name"), *table.items()])
    assert classes("", text.getvalue(), ".csv") == list(table.items())


@pytest.mark.parametrize(
    ("labels", "text", "ending", "message"),
    [
        ("0 1", None, "", "'0', '1' are not words"),
        ("n01440764", None, "", "'n01440764' are not words"),
        ("n01440764", "n01440764", ".txt", "WordNet ids, not words"),
        ("n01440764", "tench", ".txt", "'n01440764' are not in the class file"),
        ("", None, "", "no labels, so set the dataset's `classes`"),
        ("cat dog", "cat", ".txt", "'dog' are not in the class file"),
        ("0 2", "cat\ndog", ".txt", "'2' is past the end"),
        ("1 2", "cat\ndog\nowl", ".txt", "1 is 'cat' if they start at 1, and 'dog' .*--numbered-from 1"),
        ("", "\n \n", ".txt", "lists no classes"),
        ("", "id,name\n1,a\n1,b", ".csv", "the id '1' to more than one"),
        ("", "id,name\n1,a\n2,", ".csv", "Line 3 .* needs both"),
        ("", "id,name\n1,cat, big", ".csv", "Line 2 .* more cells than the header"),
        ("", 'id,name\n1,"cat\n2,dog', ".csv", "stray quotation mark"),
        ("", "id,name,wnid\n1,a,123", ".csv", "the wnid '123'"),
        ("", "id,label\na,cat\nb,", ".csv", "needs the column `name`"),
        ("", "My list\nname\ncat", ".csv", "Line 2 .* may be its header"),
        ("", 'owl\n"cat\ndog', ".csv", "stray quotation mark"),
        ("", "a,cat\nb,dog", ".csv", "needs a header"),
        ("0 1", "0,cat\n1,dog", ".txt", "needs a header"),
        ("", '["cat", "dog"]', ".json", "one name a line"),
        ("", "café".encode("cp1252"), ".txt", "not UTF-8"),
        ("", "cat".encode("utf-16"), ".txt", "not UTF-8"),
    ],
)
def test_mistakes_are_named(classes, labels, text, ending, message):
    with pytest.raises(ColdshotError, match=message):
        classes(labels, text, ending)
