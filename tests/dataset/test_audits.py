import csv
import io
import random

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from coldshot.dataset.audits import draw_key
from coldshot.dataset.label_use import given_labels
from coldshot.errors import ColdshotError
from coldshot.userfiles.label_files import read_labels

CLASSES = pa.table({"id": ["cat", "dog"], "name": ["cat", "dog"]})
HASHES = sorted((f"h{number:02}" for number in range(30)), key=lambda sha256: draw_key("audit", sha256))
MANIFEST = pa.table(
    {"path": HASHES, "sha256": HASHES, "label": pa.nulls(30, pa.string()), "split": [""] * 30}
    | {"scored": [True] * 30, "calibrates": [False] * 30}
)


def audit(labels, numbered=True):
    """The rows that `suggest --audit` writes, with these labels from the top. Release 0.2.0 did not number them."""
    return [
        {"path": sha256, "label": label, "purpose": "audit", "sha256": sha256} | ({"draw": number} if numbered else {})
        for number, (sha256, label) in enumerate(zip(HASHES, [*labels, *[""] * 30], strict=False), 1)
    ]


def purposes(folder, *files, classes=CLASSES):
    for number, rows in enumerate(files):
        writer = csv.DictWriter(text := io.StringIO(), rows[0])
        writer.writeheader()
        writer.writerows(rows)
        (folder / f"{number}.csv").write_text(text.getvalue())
    found = given_labels(MANIFEST, classes, read_labels(folder), []).to_pydict()
    by_hash = dict(zip(found["sha256"], found["purpose"], strict=True))
    return "".join(by_hash.get(sha256, "-")[0] for sha256 in HASHES).rstrip("-")


@pytest.mark.parametrize("numbered", [True, False])
def test_an_audit_counts_down_to_its_first_gap_and_an_unsure_row_is_none(tmp_path, capsys, numbered):
    assert purposes(tmp_path, audit(["cat", "Unsure", "?", "none", "", "dog", "?"], numbered)) == "auua-sp"
    assert f"has no label for {HASHES[4]}" in capsys.readouterr().err


@given(st.integers(0, 100), st.integers(1, 30), st.booleans())
def test_sorting_after_filling_in_changes_nothing(tmp_path, seed, filled, numbered):
    rows = audit(["cat"] * filled, numbered)
    random.Random(seed).shuffle(rows)
    assert purposes(tmp_path, rows) == "a" * filled


@pytest.mark.parametrize("filled", [3, 15, 28])
@pytest.mark.parametrize(("numbered", "blanks"), [(True, "kept"), (False, "kept"), (True, "deleted")])
def test_an_audit_that_was_sorted_and_partly_filled_is_no_sample(tmp_path, capsys, filled, numbered, blanks):
    rows = sorted(audit([], numbered), key=lambda row: row["path"])
    rows = [row | {"label": "cat"} for row in rows[:filled]] + rows[filled:] * (blanks == "kept")
    assert purposes(tmp_path, rows).replace("-", "") == "s" * filled
    assert "not in the order of its draw" in capsys.readouterr().err


def test_a_deleted_row_is_a_gap_unless_another_file_has_it(tmp_path, capsys):
    rows = audit(["cat"] * 6)[:6]
    assert purposes(tmp_path, rows[:2] + rows[3:]) == "aa-sss"
    assert "lacks the row whose `draw` is 3" in capsys.readouterr().err
    assert purposes(tmp_path, rows[:2] + rows[3:], rows[2:3]) == "aaaaaa"


def test_the_blank_of_an_image_that_is_gone_is_no_gap(tmp_path):
    rows = audit(["cat", "", "cat"])
    rows[1]["sha256"] = "gone"
    assert purposes(tmp_path, rows) == "a-a"


def test_another_file_may_settle_a_row_which_then_still_teaches_nothing(tmp_path):
    others = [{"path": sha256, "label": "cat"} for sha256 in HASHES[:5]]
    assert purposes(tmp_path, audit(["cat", "unsure", "", "cat"]), others) == "aaaas"


def test_unsure_is_a_class_where_one_has_that_name_and_else_no_shot(tmp_path):
    rows = [{"path": HASHES[0], "label": "unsure"}]
    assert purposes(tmp_path, rows) == "p"  # put aside
    assert purposes(tmp_path, rows, classes=pa.table({"id": ["unsure"], "name": ["unsure"]})) == "s"


@pytest.mark.parametrize("written", ["1234", "1234.0", "1234,00", "1,234", "1.234", "1 234", "1,234.00"])
def test_a_spreadsheet_may_dress_up_the_numbers(tmp_path, written):
    purposes(tmp_path, [audit(["cat"])[0] | {"draw": written}])
    assert read_labels(tmp_path)["0.csv"][0]["draw"] == 1234


def test_a_draw_that_is_no_number_is_named(tmp_path):
    with pytest.raises(ColdshotError, match=r"Line 2 of .* has 'first' under `draw`"):
        purposes(tmp_path, [audit(["cat"])[0] | {"draw": "first"}])
