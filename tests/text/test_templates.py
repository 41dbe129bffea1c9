import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from coldshot.errors import ColdshotError
from coldshot.text.prompts import build_prompts
from coldshot.text.templates import SETS, fill, read_templates, split_key


def test_the_shipped_sets():
    general, small = (read_templates(SETS[name]) for name in ("general", "small"))
    assert (len(general), len(set(general)), len(small)) == (80, 80, 8)
    assert set(small) <= set(general)  # so that going from one to the other reuses vectors


@given(st.text() | st.sampled_from(["{}", "{c}", "%s", r"\1", "a, b"]), st.sampled_from(["{}", "{c}", "{label}"]))
def test_a_name_stays_text(name, slot):
    assert fill(f"100% {{real}} {slot}, a {slot}.", name) == f"100% {{real}} {name}, a {name}."


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("t.txt", "\ufeffa  {}, outdoors \r\n\r\nun cafe\u0301 {c}"),
        ("t.CSV", 'Template\r\n"a {}, outdoors"\r\nun café {c}\r\n'),
        ("t.json", '```json\n["a {}, outdoors", "un café {c}"]\n```'),
    ],
)
def test_templates_read_the_same_however_they_were_saved(tmp_path, name, text):
    (tmp_path / name).write_bytes(text.encode())
    assert read_templates(tmp_path / name) == ["a {}, outdoors", "un café {c}"]


def test_clip_benchmarks_json(tmp_path):
    (path := tmp_path / "all.json").write_text(json.dumps({"pets": ["a pet {c}"], "imagenet1k": ["a {c}"]}))
    assert read_templates(path, dataset="pets") == read_templates(path, "pets") == ["a pet {c}"]
    assert read_templates(path, dataset="main") == ["a {c}"]
    assert (split_key("a#b/all.json#pets"), split_key("a#b.txt")) == (("a#b/all.json", "pets"), ("a#b.txt", None))
    with pytest.raises(ColdshotError, match="Choose one of 'pets', 'imagenet1k'"):
        read_templates(path, "cars")


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("t.txt", "a {}\n\na {name}", "Template 3 of .*'a {name}', has no place"),
        ("t.txt", "\n", "no templates"),
        ("t.json", '{"a": ["{c}"], "b": ["{c}"]}', "Choose one of 'a', 'b'"),
        ("t.json", "[1]", "a list of templates"),
        ("t.json", "[", "not valid JSON"),
    ],
)
def test_mistakes_are_named(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(ColdshotError, match=message):
        read_templates(tmp_path / name)


def test_prompts_go_template_by_template():
    prompts = build_prompts(["cat", "dog"], {"templates": ["a {}", "the {}"]}).to_pydict()
    assert prompts["text"] == ["cat", "dog", "a cat", "a dog", "the cat", "the dog"]
    assert prompts["method"] == ["bare"] * 2 + ["templates"] * 4
    assert prompts["class_index"] == [0, 1] * 3


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("code.txt", "    'a {}.',\n\n    \"the {}, outside\",\n"),
        ("numbered.txt", "1. a {}.\n2. the {}, outside"),
        ("bullets.md", "- a {}.\n- the {}, outside"),
        ("noted.csv", 'template,notes\na {}.,mine\n"the {}, outside",'),
    ],
)
def test_what_is_typed_round_the_templates_is_no_part_of_them(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    assert read_templates(tmp_path / name) == ["a {}.", "the {}, outside"]
