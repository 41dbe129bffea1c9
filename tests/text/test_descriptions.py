"""From a user's file of descriptions to sentences, and to class vectors."""

import json

import numpy as np
import pyarrow as pa
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from coldshot.errors import ColdshotError
from coldshot.methods.arrays import cosines
from coldshot.methods.vdt.descriptions import sentence_ensemble
from coldshot.text.sentences import by_class, sentence_rows
from coldshot.userfiles.description_file import read_descriptions

CLASSES = pa.table({"id": ["007", "Sea_Lion", "no"], "name": ["cat", "sea lion", "owl"]})


def sentences_of(path, classes=CLASSES):
    file = read_descriptions(path)
    rows = sentence_rows("set", file["form"], by_class("set", file, classes), classes["name"].to_pylist(), "A {}.")
    return [(row["class_index"], row["text"]) for row in rows]


@pytest.fixture
def sentences(tmp_path):
    def read(name, text, classes=CLASSES):
        (tmp_path / name).write_bytes(text.encode())
        return sentences_of(tmp_path / name, classes)

    return read


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("d.json", '{"owl": [], "SEA-LION": ["It swims."], "cat": ["It is {small}.", " ", "Its fur is café."]}'),
        ("d.yaml", "\ufeff007:\r\n - It is {small}.\r\n - Its fur  is cafe\u0301.\r\nsea_lion: It swims.\r\nno:\r\n"),
        (
            "d.yml",
            "classes:\n  Cat: {size: 'It is {small}.', fur: Its fur is café.}\n  002.Sea_Lion: [It swims.]\n  no: ~",
        ),
    ],
)
def test_sentences_follow_the_template_however_they_were_saved(sentences, name, text):
    assert sentences(name, text) == [
        (0, "A cat. It is {small}."),
        (0, "A cat. Its fur is café."),
        (1, "A sea lion. It swims."),
    ]


def test_dclips_phrases_and_cupls_sentences(sentences):
    dclip = {"cat": ["a small pet", "whiskers", "can be striped", "antennae"]}
    endings = ["is a small pet", "has whiskers", "can be striped", "has antennae"]
    assert sentences("d.json", json.dumps(dclip)) == [(0, f"cat, which {ending}") for ending in endings]
    cupl = ["A cat is small.", "Cats have fur.", "It purrs."]
    assert sentences("d.json", json.dumps({"cat": cupl})) == [(0, text) for text in cupl]
    assert sentences("d.json", json.dumps({"form": "sentences", "classes": {"cat": cupl}}))[0] == (
        0,
        "A cat. A cat is small.",
    )


class Runs:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (self.path, "w")


def test_a_pt_file_is_used_as_it_is_and_runs_no_code(tmp_path):
    torch.save({"sea_lion": ["it swims"]}, tmp_path / "d.pt")
    assert sentences_of(tmp_path / "d.pt") == [(1, "it swims")]
    torch.save({"cat": [Runs(str(tmp_path / "ran"))]}, tmp_path / "d.pt")
    with pytest.raises(ColdshotError, match="it asks to run"):
        sentences_of(tmp_path / "d.pt")
    assert not (tmp_path / "ran").exists()


def test_strays_are_listed_and_namesakes_share_an_entry_unless_spelt_apart(sentences, capsys):
    classes = pa.table({"id": list("abcd"), "name": ["crane", "crane", "Cardigan", "cardigan"]})
    found = sentences("d.yaml", "Crane: Tall.\ncardigan: Wool.\nCardigan: Dog.\nyak: Big.", classes)
    assert [text.split()[-1] for _, text in found] == ["Tall.", "Tall.", "Dog.", "Wool."]
    assert "1 entries match no class: 'yak'" in capsys.readouterr().err


def test_visual_gt_takes_each_attributes_strongest_value(sentences, tmp_path):
    expected = [(0, "A cat. cat has an orange wing color."), (0, "A cat. cat has a hooked bill shape.")]
    headings = ["has_wing_color::blue", "has_wing_color::orange", "has_bill_shape::hooked"]
    assert sentences("d.csv", f"Scores\nClass;{';'.join(headings)}\ncat;9,5;1E+01;1\nowl;0;0;\n") == expected
    assert sentences("d.csv", "wing color,class,bill shape\norange,cat,hooked\n") == expected
    (cub := tmp_path / "CUB_200_2011/attributes").mkdir(parents=True)
    (tmp_path / "attributes.txt").write_text("".join(f"{n} {name}\n" for n, name in enumerate(headings, 1)))
    (cub / "../classes.txt").write_text("1 001.Cat\n")
    (cub / "class_attribute_labels_continuous.txt").write_text("9.5 10.0 1.0\n")
    assert sentences_of(cub.parent) == expected


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("d.json", '["A cat."]', "must map each class"),
        ("d.json", '{"cat": [1]}', "'cat' .* must have a list of sentences"),
        ("d.json", '{"cat": ["A."], "cat": ["B."]}', "the key 'cat' twice"),
        ("d.json", '{"cat": []}', "holds no descriptions"),
        ("d.json", json.dumps({"cat": ["A."] * 1001}), "the limit is 1,000"),
        ("d.yaml", "cat:\n - Fur: soft.", "quote a sentence that holds a colon"),
        ("d.yaml", "form: poems\nclasses: {cat: A.}", "the form 'poems'"),
        ("d.yaml", "owl: A.\nclasses: {cat: A.}", "'owl' beside `classes`"),
        ("d.yaml", "yak: Big.", "are of 'yak', and the classes are 'cat'"),
        ("d.yaml", "CAT: A.\nCat: B.", "'CAT' and 'Cat' are one class"),
        ("d.txt", "cat", "must be a .json"),
        ("d.pt", "version 1 of git-lfs", "not a dict of sentences"),
        ("d.csv", "name,colour\ncat,red", "needs a header with the column `class`"),
        ("d.csv", "class,colour::red\ncat,very", "'very' under 'colour::red'"),
        ("d.csv", "class,red\ncat,1", "Name such a column attribute::value"),
        ("d.csv", "class,colour\ncat,red\ncat,blue", "two rows for 'cat'"),
        ("d.csv", "class,colour\ncat,red, white", "more cells"),
    ],
)
def test_mistakes_are_named(sentences, name, text, message):
    with pytest.raises(ColdshotError, match=message):
        sentences(name, text)


@given(st.lists(st.integers(0, 4), min_size=1, max_size=5).filter(any), st.integers(0, 9))
def test_the_ensembles_score_is_the_mean_of_its_sentences_scores(counts, seed):
    random = np.random.default_rng(seed)
    vectors, fallback, images = (random.normal(size=(n, 6)).astype(np.float32) for n in (20, len(counts), 3))
    members = np.array([[4 * k + m if m < count else -1 for m in range(4)] for k, count in enumerate(counts)])
    classes = sentence_ensemble(vectors, members, fallback)
    lengths = np.linalg.norm(classes, axis=1)
    for k, count in enumerate(counts):
        own = vectors[4 * k : 4 * k + count] if count else fallback[[k]]
        scores = [np.mean([x @ v / np.linalg.norm(x) / np.linalg.norm(v) for v in own]) for x in images]
        scale = 1 if count else lengths[np.array(counts) > 0].mean()
        np.testing.assert_allclose(cosines(images, classes)[:, k], scale * np.array(scores), atol=1e-5)
    np.testing.assert_allclose(
        np.linalg.norm(sentence_ensemble(vectors, members, fallback, True), axis=1), 1, rtol=1e-5
    )


def test_a_spreadsheets_notes_and_totals_describe_nothing(tmp_path):
    (tmp_path / "table.csv").write_text("class,size::big,Remarks\ncat,1,checked\nTotal,1,\n")
    assert read_descriptions(tmp_path / "table.csv")["classes"] == {"cat": {"size": "big"}}
