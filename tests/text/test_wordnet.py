"""Finding classes in the WordNet that coldshot ships, and in a user's own."""

import re
import shutil

import numpy as np
import pyarrow as pa
import pytest

from coldshot.dataset.classes import CLASSES
from coldshot.errors import ColdshotError
from coldshot.methods.arrays import unit
from coldshot.methods.hierarchy.senses import Sense, choose_senses
from coldshot.text.presets.catalog import imagenet_classes
from coldshot.text.wordnet.location import find_database, hash_database
from coldshot.text.wordnet.namesakes import distinct_names
from coldshot.text.wordnet.nouns import Nouns
from coldshot.text.wordnet.phrases import Hierarchy
from coldshot.text.wordnet.senses import place_classes
from coldshot.userfiles.hierarchy_file import read_hierarchy_file
from coldshot.userfiles.spreadsheet import write_csv
from samples import DEFAULTS, write_wordnet

BIRD, MACHINE = "n02012849", "n03126707"  # two cranes


@pytest.fixture(scope="module")
def nouns():
    return Nouns.load({"source": None})


def table(*classes):
    """Each class is a name, or (id, name, wnid)."""
    rows = [(c, c, None) if isinstance(c, str) else c for c in classes]
    return pa.table(list(map(list, zip(*rows, strict=True))), schema=CLASSES)


def own(parent="", children=(), wnid=""):
    return {"wnid": wnid, "parent": parent, "children": list(children)}


def place(nouns, *classes, placements=None, vectors=None):
    vectors = np.eye(len(classes), dtype=np.float32) if vectors is None else unit(np.float32(vectors))
    return place_classes(table(*classes), placements or {}, nouns, vectors)


def phrases(nouns, *classes, placements=None, abstract=DEFAULTS.hierarchy.abstract, children=10, pruned=()):
    relatives = place(nouns, *classes, placements=placements).relatives
    hierarchy = Hierarchy(table(*classes)["name"].to_pylist(), relatives, abstract, children)
    rows = hierarchy.phrases(pruned, "{name} < {parent}", "a {}").to_pylist()
    return [row["text"] for row in rows if row["top_down"] and not row["blended"]]


def test_the_shipped_table_has_the_papers_counts(nouns):
    found = [nouns.by_wnid(row["wnid"]) for row in imagenet_classes()]
    assert len(set(found) - {None}) == 1000
    assert sum(bool(nouns.children(noun)) for noun in found) == 350
    assert sum(len(nouns.parents(noun)) > 1 for noun in found) == 38
    senses = nouns.senses("Crane")
    assert (len(senses), nouns.names(min(senses, key=senses.get))) == (5, ["Crane", "Stephen Crane"])


@pytest.mark.parametrize(
    ("name", "company", "kind"),
    [
        ("crane", ["heron", "stork", "flamingo"], "wading bird"),
        ("crane", ["forklift", "winch", "derrick"], "lifting device"),
        ("mouse", ["keyboard", "printer", "modem"], "electronic device"),
        ("mouse", ["hamster", "squirrel", "beaver"], "rodent"),
        ("boxer", ["beagle", "pug", "collie"], "working dog"),
        ("Turkey", ["France", "Norway", "Peru", "Kenya"], "country"),
        ("crane (bird)", ["forklift", "winch"], "wading bird"),
        ("crane bird", ["forklift", "winch"], "wading bird"),
        ("Strawberries", ["apples", "peaches"], "berry"),
        ("tea cup", [], "cup"),
        ("sofa / couch", [], "seat"),
    ],
)
def test_a_sense_follows_the_other_classes_and_the_names_own_hints(nouns, name, company, kind):
    assert f"< {kind}" in place(nouns, name, *company).senses["meaning"][0].as_py()


@pytest.mark.parametrize(("vector", "wnid"), [([1, 0], BIRD), ([0, 1], MACHINE)])
def test_in_mixed_company_the_nearest_vectors_decide(nouns, vector, wnid):
    vectors = [vector, [1, 0], [1, 0], [0, 1], [0, 1]]
    assert place(nouns, "crane", "heron", "stork", "winch", "hoist", vectors=vectors).senses["wnid"][0].as_py() == wnid


def test_a_name_with_no_fitting_sense_has_no_match(nouns, capsys):
    senses = place(nouns, "bombay", "zzyzx", "beagle", "pug").senses.to_pylist()
    assert [row["chosen_by"] for row in senses] == ["no match", "no match", "name", "name"]
    assert "Mumbai" in senses[0]["other_senses"]
    assert "2 of 4 classes have no match" in capsys.readouterr().err
    assert phrases(nouns, "zzyzx", "()", "/") == []


@pytest.mark.parametrize(
    ("strays", "company"),
    [
        (["ragdoll", "Persian"], ["Siamese", "pug", "boxer", "husky"]),
        (["tuxedo", "calico"], ["Manx", "Abyssinian", "Siamese", "Sphynx", "Birman"]),
        (["ragdoll", "snowshoe"], ["siamese", "sphynx", "birman", "shiba inu", "pug"]),
        (["Gala", "Envy"], ["Granny Smith", "McIntosh", "Cortland", "Jonathan"]),
    ],
)
def test_a_breed_that_wordnet_knows_only_as_another_thing_gets_no_sense(nouns, capsys, strays, company):
    senses = place(nouns, *strays, *company).senses.to_pydict()
    assert senses["wnid"][:2] == [None, None]
    assert re.search("< (domestic cat|eating apple)", senses["meaning"][2])
    [line] = [line for line in capsys.readouterr().err.splitlines() if "doubtful" in line]
    assert all(f"'{name}: none'" in line for name in strays)


def test_among_breeds_a_stray_sense_yields_to_one_within_the_theme():
    dog, toy, shares = 1, 2, {1: 0.003, 2: 0.003}
    options = [[Sense(10, [toy], 20), Sense(11, [dog], 0)], *([Sense(noun, [dog], 3)] for noun in (12, 13, 14))]
    assert choose_senses(options, shares, np.eye(4, dtype=np.float32), {dog})[0] == (11, True)


def test_an_outsider_keeps_its_sense_in_a_wider_list_or_by_its_wnid(nouns, capsys):
    assert place(nouns, "truck", "cat", "dog", "owl", "horse").senses["wnid"].null_count == 0
    assert "doubtful, so check them in senses.csv: 'truck: a kind of motor vehicle'" in capsys.readouterr().err
    assert place(nouns, "bag", "shirt", "dress", "coat", "sweater").senses["wnid"].null_count == 0
    assert place(nouns, ("a", "crane", MACHINE), "pug", "beagle", "collie").senses["wnid"][0].as_py() == MACHINE


def test_a_wnid_wins_over_the_name_unless_this_wordnet_lacks_it(nouns, capsys):
    senses = place(nouns, ("a", "crane", MACHINE), ("b", "heron", "n00000001"), "stork").senses.to_pydict()
    assert (senses["wnid"][0], senses["chosen_by"]) == (MACHINE, ["wnid", "name", "name"])
    senses = place(nouns, ("a", "crane", MACHINE), ("b", "heron", "n00000001"), ("c", "stork", "n00000002")).senses
    assert senses["wnid"][0].as_py() == BIRD
    assert "All classes are looked up by name" in capsys.readouterr().err


def test_phrases_join_the_name_and_its_children_to_the_parent(nouns):
    bird = ("a", "crane", BIRD)
    assert phrases(nouns, bird) == ["crane < wading bird", "whooping crane < wading bird"]
    assert phrases(nouns, bird, children=0) == ["crane < wading bird"]
    assert phrases(nouns, bird, abstract=["Wading_Bird"], pruned={"aquatic bird", "whooping crane"}) == ["crane < bird"]
    assert phrases(nouns, ("a", "animal", "n00015388"), children=0) == ["animal"]  # all above it is abstract
    assert phrases(nouns, bird, "whooping crane") == ["crane < wading bird", "whooping crane < crane"]


def test_the_users_own_relatives_stay_whole_and_stay_text(nouns):
    placements = {"Zz_Top": own("thing {name}", ["a", r"\1"]), "heron": own(wnid="none")}
    found = phrases(nouns, "zz top", "heron", placements=placements, children=1, pruned={"a"})
    assert found == ["zz top < thing {name}", "a < thing {name}", r"\1 < thing {name}"]


def test_an_edited_copy_of_the_senses_table_overrides_a_choice(nouns, tmp_path):
    classes = ("crane", "heron", "=zz", ("-a", "stork", None))
    write_csv(tmp_path / "senses.csv", place(nouns, *classes).senses)
    (tmp_path / "mine.csv").write_text((tmp_path / "senses.csv").read_text().replace(f",{BIRD},", f",{MACHINE},"))
    assert phrases(nouns, *classes, placements=read_hierarchy_file(tmp_path / "senses.csv")) == phrases(nouns, *classes)
    assert (
        phrases(nouns, *classes, placements=read_hierarchy_file(tmp_path / "mine.csv"))[0] == "crane < lifting device"
    )


@pytest.mark.parametrize(
    ("placements", "message"),
    [
        ({"cran": own("bird")}, "names 'cran', and the dataset has no such class"),
        ({"crane": own("bird")}, "could be any of the classes 'a', 'b'"),
        ({"a": own("bird"), "A": own("bird")}, "'a' and 'A' are one class"),
        ({"a": own(wnid="n00000001")}, "n00000001, which this WordNet lacks"),
    ],
)
def test_a_row_that_fits_no_one_class_is_named(nouns, placements, message):
    with pytest.raises(ColdshotError, match=message):
        place(nouns, ("a", "crane", None), ("b", "crane", None), placements=placements)


def test_namesakes_are_told_apart_by_their_parents_where_known(nouns, capsys):
    classes = table(("a", "crane", BIRD), ("b", "Crane", None), ("c", "bat", None), ("d", "bat", None), "owl")
    names = distinct_names(classes, {"b": own("machine")}, lambda: nouns)
    assert names == ["crane, a kind of wading bird", "Crane, a kind of machine", "bat", "bat", "owl"]
    assert "More than one class is named 'bat'" in capsys.readouterr().err


@pytest.mark.parametrize("form", ["folder", "nltk_data", "zip"])
def test_a_users_own_wordnet_is_read_through_nltk(tmp_path, form):
    tree = {"entity": None, "zork": "entity", "big_grue": "zork", "lurker": "big_grue"}
    source = write_wordnet(tmp_path / "nltk_data/corpora/wordnet", tree)
    if form == "zip":
        source = shutil.make_archive(tmp_path / "wordnet", "zip", source.parent)
    source = tmp_path / ("nltk_data" if form == "nltk_data" else source)
    nouns = Nouns.load({"source": str(source), "wordnet": hash_database(find_database(source))})
    assert phrases(nouns, "big grue") == ["big grue < zork", "lurker < zork"]


def test_what_is_no_wordnet_is_named(tmp_path):
    with pytest.raises(ColdshotError, match="There is no WordNet at"):
        find_database(tmp_path)
    (tmp_path / "wordnet.zip").write_text("<html>")
    with pytest.raises(ColdshotError, match="NLTK cannot read the WordNet at"):
        Nouns.load({"source": str(tmp_path), "wordnet": hash_database(tmp_path / "wordnet.zip")})
