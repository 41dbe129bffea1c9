import openpyxl
import pyarrow as pa
import pytest
from hypothesis import given as for_any
from hypothesis import strategies as st

from coldshot.dataset.label_use import given_labels, images_of
from coldshot.dataset.proportions import class_proportions
from coldshot.errors import ColdshotError
from coldshot.userfiles.label_files import read_labels
from coldshot.userfiles.spreadsheet import write_csv

CLASSES = pa.table({"id": ["007", "dog", "c1", "c2"], "name": ["Café cat", "dog", "crane", "crane"]})
PATHS = ["a/1.jpg", "=2.jpg", "3 x.jpg", "4.jpg", "val/5.jpg", "val/copy.jpg"]
MANIFEST = pa.table(
    {"path": PATHS, "sha256": ["a", "b", "c", "d", "e", "a"], "label": [None] * 4 + ["dog", "dog"]}
    | {"split": ["test"] * 4 + ["val"] * 2}
    | {"scored": [True] * 4 + [False] * 2, "calibrates": [False] * 4 + [True] * 2}
)


def given(folder, *texts):
    for number, text in enumerate(texts):
        (folder / f"{number}.csv").write_bytes(text.encode())
    rows = given_labels(MANIFEST, CLASSES, read_labels(folder), ["blank page"]).to_pylist()
    return {row["sha256"]: (row["class_index"], row["purpose"]) for row in rows}


@pytest.mark.parametrize(
    "text",
    [
        "path,label\na/1.jpg,007\n=2.jpg,dog\n3 x.jpg,none\n4.jpg,\n",
        "\ufeffMy labels\r\n\r\nLabel ;Path\r\ncafé CAT;a\\1.jpg\r\n;\r\n Dog ;'=2.jpg\r\nBlank page;3 x.jpg\r\n",
        "path,label,guess,purpose,sha256\nmoved,007,dog,shot,A\n,dog,,,b\n,None,,,c\n",
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, text):
    assert given(tmp_path, text) == {"a": (0, "shot"), "b": (1, "shot"), "c": (-1, "shot"), "e": (1, "calibration")}


def test_files_add_up_and_an_audits_label_never_teaches(tmp_path):
    found = given(tmp_path, "path,label,purpose\n4.jpg,dog,audit\n=2.jpg,c1,audit", "path,label\n4.jpg,dog")
    assert (found["d"], found["b"]) == ((1, "audit"), (2, "audit"))


def test_a_row_of_an_image_that_is_gone_is_named(tmp_path, capsys):
    assert given(tmp_path, "sha256,path,label\na,,dog\nz,gone,dog")["a"] == (1, "shot")
    assert "are not used: 'gone'" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        (["path,label\n4.jpg,emu"], "0.csv, the label 'emu' of 4.jpg is no class"),
        (["path,label\n4.jpg,crane"], "several classes"),
        (["path,label\n4.jpg,dog", "path,label\n4.jpg,007"], "one label in 0.csv and another in 1.csv"),
        (["4.jpg,dog"], "needs a header"),
        (['path,label\n"4.jpg,dog\n"=2.jpg,dog'], "stray quotation mark"),
        (['path,label\n"4.jpg,dog\n=2.jpg,dog'], "stray quotation mark"),
        (["path,label\nimages/4.jpg,dog"], "None of the labelled rows"),
        (["path,label,purpose\n4.jpg,dog,fun"], "must be shot or audit"),
    ],
)
def test_a_fault_is_named(tmp_path, texts, message):
    with pytest.raises(ColdshotError, match=message):
        given(tmp_path, *texts)


def test_a_path_that_several_images_have_is_not_guessed():
    manifest = MANIFEST.set_column(0, "path", pa.array(["same.jpg"] * 6))
    row = {"path": "same.jpg", "sha256": "", "label": "dog", "purpose": "shot"}
    with pytest.raises(ColdshotError, match="several images"):
        given_labels(manifest, CLASSES, {"f": [row]}, [])
    assert given_labels(manifest, CLASSES, {"f": [row | {"sha256": "b"}]}, [])["sha256"].to_pylist() == ["b", "e"]


def test_excels_text_and_workbooks_are_read_and_every_other_file_is_named(tmp_path, capsys):
    (tmp_path / "a.txt").write_text("path\tlabel\r\n4.jpg\tdog\r\n")
    book = openpyxl.Workbook()
    book.active.append(["Only notes"])
    sheet = book.create_sheet()
    for row in (["My labels"], [], ["File name", "Class"], ["a/1.jpg", "007"], ["3 x.jpg"], [4, 7.0]):
        sheet.append(row)
    book.save(tmp_path / "b.xlsx")
    for name in ("notes.txt", "c.pdf", "~$b.xlsx"):
        (tmp_path / name).write_text("Ask Ann")
    found = {name: [(row["path"], row["label"]) for row in rows] for name, rows in read_labels(tmp_path).items()}
    assert found == {"a.txt": [("4.jpg", "dog")], "b.xlsx": [("a/1.jpg", "007"), ("3 x.jpg", ""), ("4", "7")]}
    assert "'c.pdf', 'notes.txt'." in capsys.readouterr().err


@pytest.mark.parametrize("name", ["a.xlsx", "a.ods"])
def test_a_workbook_that_cannot_be_read_is_not_passed_over(tmp_path, name):
    (tmp_path / name).touch()
    with pytest.raises(ColdshotError, match="Save it as CSV"):
        read_labels(tmp_path)


@for_any(st.text("a é,;'\"=-\t\r\n\\", min_size=1, max_size=3))
def test_any_file_name_that_we_write_is_found_again(tmp_path, name):
    manifest = MANIFEST.set_column(0, "path", pa.array([f"{name}.jpg", *PATHS[1:]]))
    write_csv(tmp_path / "a.csv", pa.table({"path": [f"{name}.jpg"], "label": ["dog"], "guess": [""], "purpose": [""]}))
    assert images_of(manifest, read_labels(tmp_path)["a.csv"]) == [{"a"}]


def test_proportions_take_any_unit_and_need_every_class():
    assert class_proportions(CLASSES, "equal").tolist() == [0.25] * 4
    assert class_proportions(CLASSES, {"café cat": 4, "dog": 2, "c1": 1, "c2": 1}).tolist() == [0.5, 0.25, 0.125, 0.125]
    for declared, message in (
        ({"dog": 1}, "lacks the classes '007'"),
        ({"emu": 1}, "'emu'"),
        ({"crane": 1}, "several"),
    ):
        with pytest.raises(ColdshotError, match=message):
            class_proportions(CLASSES, declared)
