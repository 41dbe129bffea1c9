import pytest

from coldshot.errors import ColdshotError
from coldshot.userfiles.hierarchy_file import read_hierarchy_file


@pytest.fixture
def read(tmp_path):
    def parse(name, text):
        (tmp_path / name).write_bytes(text.encode())
        return read_hierarchy_file(tmp_path / name)

    return parse


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("h.csv", "class,parent,children\nno,café,a; b c\n007,null thing,\n"),
        ("h.csv", 'Class,Parent,Children\nno,café,"a, b c"\n007,null thing'),
        ("h.csv", "class,parent,children,\nno,café,a,b c\n007,null thing,,\n"),
        (
            "h.csv",
            "\ufeffMy tree;;\r\n;;\r\n Parent ;CLASS;child\r\ncafe\u0301;no;a\r\n;no;b  c\r\nnull thing;007;\r\n",
        ),
        ("h.tsv", "class\tnotes\tparent\tchildren\nno\tx\tcafé\ta|b c\n007\t\tnull thing\t\n"),
        ("h.yaml", "no:\n  parent: café\n  children: [a, b c]\n007: {Parent: null thing, children: ~}\n"),
        ("h.json", '{"no": {"parent": "café", "children": "a, b c"}, "007": {"parent": "null thing", "wnid": null}}'),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(read, name, text):
    assert read(name, text) == {
        "no": {"wnid": "", "parent": "café", "children": ["a", "b c"]},
        "007": {"wnid": "", "parent": "null thing", "children": []},
    }


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("h.csv", "cat,animal\n", "needs a header with the column `class`"),
        ("h.csv", "class,parent\n,animal\n", "Line 2 .* names no class"),
        ("h.csv", "class,parent\ncat,animal\ncat,pet\n", "Line 3 .* a second parent: 'animal', 'pet'"),
        ("h.csv", "class,children,parent\ncat,a,b,pet\n", "more cells than the header"),
        ("h.csv", "class,parent,parent\n", "more than one `parent` column"),
        ("h.csv", "class,wnid\ncat,cat.n.01\n", "the wnid 'cat.n.01'"),
        ("h.yaml", "- cat", "must map each class"),
        ("h.yaml", "cat: animal", "'cat' .* must have the keys"),
        ("h.yaml", "cat: {parnet: animal}", "unknown key 'parnet'"),
        ("h.yaml", "cat: {parent: [a, b]}", "needs text for `parent`"),
        ("h.yaml", "cat: {parent: a}\ncat: {parent: b}", "duplicate key"),
        ("h.json", "{", "not valid JSON"),
    ],
)
def test_mistakes_are_named(read, name, text, message):
    with pytest.raises(ColdshotError, match=message):
        read(name, text)
