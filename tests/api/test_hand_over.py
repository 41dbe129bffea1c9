"""`coldshot sort`, `classify --sort` and `coldshot tasks`."""

import csv
import json
import shutil
import zipfile
from xml.etree import ElementTree

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import coldshot
from coldshot.api.sorting import sort_images
from coldshot.hashing import hash_file
from samples import encoded, picture

OWN = "path,label,by\n0/0.png,snowy/owl,Ada\n1/0.png,snowy/owl,\n2/0.png,none,Ada\n0/1.png,unsure,Ada\n"


def metadata(folder):
    with (folder / "metadata.csv").open(encoding="utf-8", newline="") as file:
        return {row["source"].removeprefix("'"): row for row in csv.DictReader(file)}


def files(folder):
    return {file.relative_to(folder).as_posix(): hash_file(file) for file in folder.rglob("*") if file.is_file()}


def test_every_image_lands_once_and_nothing_is_touched(folder_project):
    project, out, before = folder_project, folder_project.home / "sorted", files(folder_project.home / "flat")
    (project.root / "labels/main").mkdir(parents=True)
    (project.root / "labels/main/own.csv").write_text(OWN)
    assert "dvc repro" in project.run("coldshot", "sort", out, fails=True).output
    project.repro(torch=False)
    assert "needs an audit" in project.run("coldshot", "sort", out, "--only", "accepted", fails=True).output
    assert "among the images" in project.run("coldshot", "sort", "../flat/sorted", fails=True).output
    assert "Sorted 41 images" in project.run("coldshot", "sort", out, torch=False).output

    rows, made = metadata(out), files(out)
    assert {source: made[row["file_name"]] for source, row in rows.items()} == before == files(project.home / "flat")
    assert len(made) == 42
    assert [rows[f"{n}/0.png"]["labelled_by"] for n in range(3)] == ["person: Ada", "person: own.csv", "person: Ada"]
    assert [rows[f"{n}/0.png"]["file_name"].split("/")[0] for n in range(3)] == ["snowy_owl", "snowy_owl", "_strays"]
    assert (rows["0/1.png"]["label"], rows["0/1.png"]["labelled_by"]) == ("", "model: semi_supervised")
    for row in project.table():
        assert rows[row["path"].removeprefix("'")]["file_name"].startswith("_unsure/") == (
            row["low_confidence"] == "true"
        )
    assert "not empty" in project.run("coldshot", "sort", out, fails=True).output
    assert files(out) == made

    dataset = coldshot.Project(project.root).dataset()
    dataset.sort(links := project.home / "links", link=True)
    assert (files(links), (links / rows["0/0.png"]["file_name"]).is_symlink()) == (made, True)
    (project.home / "flat/2/2.png").write_bytes(encoded(picture(999)))
    with pytest.raises(coldshot.ColdshotError, match=r"2/2\.png"):
        dataset.sort(project.home / "late")
    assert not any((project.home / "late").iterdir())


def test_only_the_accepted_images_are_sorted_if_asked(folder_project):
    project = folder_project
    audit = [f"{row['path']},{row['prediction']},audit\n" for row in project.table() if row["path"][1] == "/"][:20]
    (project.root / "labels/main").mkdir(parents=True)
    (project.root / "labels/main/audit.csv").write_text("path,label,purpose\n" + "".join(audit))
    project.repro(torch=False)
    project.run("coldshot", "sort", "sorted", "--only", "accepted")
    assert metadata(project.root / "sorted").keys() == {line.split(",")[0] for line in audit}


def test_classify_sorts_an_archive_without_a_project(project, tiny_model):
    with zipfile.ZipFile(project.home / "photos.zip", "w") as archive:
        for number, name in enumerate(("a/x.png", "b/X.png", "c/x.png")):
            archive.writestr(name, encoded(picture(number)))
    flags = ["--unlabelled", "--classes", "cat,dog", "--model", tiny_model("siglip2"), "--precision", "exact"]
    flags += ["--templates", "../templates.txt", "--sort", "sorted"]
    assert "--link" in project.run("coldshot", "classify", "../photos.zip", *flags, "--link", fails=True).output
    project.run("coldshot", "classify", "../photos.zip", *flags)
    made = files(project.root / "sorted")
    assert [made[row["file_name"]] == row["sha256"] for row in metadata(project.root / "sorted").values()] == [True] * 3


NAMES = st.text("aA./\\:_ =é", min_size=1, max_size=4) | st.sampled_from(
    ["..", "CON", "_unsure", "metadata.csv", "é" * 200]
)


@given(st.lists(st.tuples(NAMES, NAMES, st.booleans()), min_size=1, max_size=8))
def test_any_names_give_distinct_files_inside_the_folder(tmp_path, named):
    shutil.rmtree(tmp_path / "out", ignore_errors=True)
    usual = {"stray": False, "confidence": 1.0, "labelled_by": "model: m"}
    rows = [
        usual | {"path": f"{n}.png", "prediction": c, "low_confidence": low, "sha256": str(at)}
        for at, (n, c, low) in enumerate(named)
    ]
    sort_images(
        tmp_path / "out",
        pa.Table.from_pylist(rows),
        lambda wanted: ((key, key.encode()) for key in [*wanted]),
        link=False,
    )
    made = [name for name in files(tmp_path) if name != "out/metadata.csv"]
    assert len({name.casefold() for name in made}) == len(rows)
    assert len({name.split("/")[-2].casefold() for name in made}) == len({class_id for _, class_id, _ in named})
    assert {name.count("/") - name.startswith("out/_unsure/") for name in made} == {2}


def test_label_studios_export_of_the_tasks_comes_back_as_labels(folder_project):
    project = folder_project
    project.run("coldshot", "tasks", "tasks.json", torch=False)
    assert "exists" in project.run("coldshot", "tasks", "tasks.json", fails=True).output
    tasks = json.loads((project.root / "tasks.json").read_text())
    choices = [choice.get("value") for choice in ElementTree.parse(project.root / "tasks.xml").iter("Choice")]
    assert (len(tasks), choices) == (41, ["cat", "dog", "snowy/owl", "odd", "none", "unsure"])
    assert "/data/local-files/?d=%3Dcopy.png" in {task["data"]["image"] for task in tasks}

    exported, labels = [task for task in tasks if task["data"]["path"][1] == "/"][:4], ["odd", "none", "dog", "dog"]
    for number, (task, label) in enumerate(zip(exported, labels, strict=True)):
        result = [task["predictions"][0]["result"][0] | {"value": {"choices": [label]}}]
        task |= {"id": number, "annotations": [{"result": result, "was_cancelled": number == 2}] * (number < 3)}
    (project.root / "labels/main").mkdir(parents=True)
    (project.root / "labels/main/export.json").write_text(json.dumps(exported))
    project.repro(torch=False)
    own = {row["path"]: row["prediction"] for row in project.table() if row["given"] == "true"}
    assert own == {exported[0]["data"]["path"]: "odd", exported[1]["data"]["path"]: ""}
