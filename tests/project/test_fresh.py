"""No reader takes stale or mixed outputs for results, and no run records them as fresh."""

import shutil

import pytest

import coldshot
from coldshot.errors import ColdshotError
from samples import write_images

STALE = "Run `dvc repro`"
AUDIT = "path,label,purpose\ntest/cat/0.png,{},audit\n"


def label(project, text):
    (project.root / "labels/main").mkdir(parents=True, exist_ok=True)
    (project.root / "labels/main/audit-1.csv").write_text(text)


def another_model(project, tiny_model):
    project.set("model.name", str(tiny_model("clip")))
    project.repro("inputs")


def reordered_classes(project, _):
    (project.home / "classes.txt").write_text("owl\ndog\ncat\n")
    project.set("datasets.main.classes", "../classes.txt")
    project.repro("prompts@main")


def outputs_of_another_branch(project, _):
    project.commit()
    project.set("confidence.threshold", 0.123)
    project.repro()
    project.run("git", "checkout", ".")


EDITS = {
    "another model": another_model,
    "reordered classes": reordered_classes,
    "another branch": outputs_of_another_branch,
    "other shots": lambda project, _: project.set("fewshot.shots", [1]),
    "other images": lambda project, _: project.set("datasets.main.images", "../others"),
    "another split": lambda project, _: project.set("datasets.main.split", "train"),
    "an audit": lambda project, _: label(project, AUDIT.format("cat")),
    "a template": lambda project, _: (project.home / "templates.txt").write_text("a {}"),
}


@pytest.mark.parametrize("edit", EDITS)
def test_every_reader_asks_for_a_run(vdt_project, tiny_model, edit):
    project, dataset = vdt_project, coldshot.Project(vdt_project.root).dataset()
    EDITS[edit](project, tiny_model)
    for read in (lambda: dataset.classifier("few_shot"), dataset.predictions):
        with pytest.raises(ColdshotError, match=STALE):
            read()
    assert STALE in project.run("coldshot", "export", "saved", "--method", "few_shot", fails=True).output
    assert not (project.root / "saved").exists()
    if edit != "another branch":  # git holds the metrics
        assert STALE in project.run("coldshot", "results", fails=True).output


def test_what_an_edit_does_not_reach_still_opens(vdt_project):
    project, dataset = vdt_project, coldshot.Project(vdt_project.root).dataset()
    label(project, AUDIT.format(""))
    project.set("describe.concurrency", 2)
    (project.home / "templates.txt").unlink()
    assert dataset.metrics() == project.metrics()
    project.set("hierarchy.top_k", 2)
    with pytest.raises(ColdshotError, match=r"hierarchy\.top_k has changed"):
        dataset.metrics()
    assert len(dataset.images().array) == 6


def test_params_edited_while_a_stage_runs_are_not_taken_for_its_own(project):
    write_images(project.home / "images", "test/cat/new.png")
    shutil.copyfile(project.root / "params.yaml", project.home / "before.yaml")
    project.set("confidence.views", [])
    (project.root / "params.yaml").rename(project.home / "edited.yaml")
    shutil.copyfile(project.home / "before.yaml", project.root / "params.yaml")
    pipeline, command = project.root / "dvc.yaml", "coldshot stage embed_images ${key}"
    pipeline.write_text(pipeline.read_text().replace(command, f"{command} && cp ../edited.yaml params.yaml"))
    assert project.repro().work("image") == (2, 12)
    assert "confidence.views has changed" in project.run("coldshot", "results", fails=True).output
    assert project.repro(torch=False).work("image") == (0, 7)
    assert "flipped" not in project.metrics()["flagged"]


@pytest.mark.parametrize("name", ["predictions.csv", "senses.csv"])
def test_a_result_cut_short_in_dvcs_cache_is_named_and_made_again(project, name):
    sound = (result := project.root / "results/main" / name).read_bytes()
    [cached] = [file for file in (project.root / ".dvc/cache/files").glob("*/*/*") if file.read_bytes() == sound]
    if name == "senses.csv":  # then only the run-cache names it
        (project.root / "dvc.lock").unlink()
    cached.chmod(0o644)
    cached.write_bytes(sound[:100])
    cached.chmod(0o444)
    result.unlink()
    assert f"{name} is damaged" in project.repro(torch=False).output
    assert result.read_bytes() == sound


def test_each_stored_row_has_its_class_split_and_label(vdt_run):
    dataset = coldshot.Project(vdt_run[0].root).dataset()
    for kind, split in (("image", "test"), ("view", "train")):
        store = dataset.store(kind)
        assert len(store.array) == len(store.index)
        assert all(row["path"].split("/")[:2] == [split, row["label"]] for row in store.index.to_pylist())
        assert set(store.index["split"].to_pylist()) == {split}
    rows = {row["text"]: row for kind in ("description", "wordnet") for row in dataset.store(kind).index.to_pylist()}
    assert [rows["a photo of a cat. It has fur."][key] for key in ("class", "attribute")] == ["cat", "coat"]
    assert rows["a photo of a screech owl."]["class"] == "owl"


def test_a_result_that_a_person_has_edited_is_kept(project):
    sound = (result := project.root / "results/main/predictions.csv").read_text()
    result.write_text(mine := sound.replace("cat", "mine"))
    assert "kept as results/main/predictions.edited-1.csv" in project.repro(torch=False).output
    assert (result.read_text(), result.with_name("predictions.edited-1.csv").read_text()) == (sound, mine)
    assert "edited" not in project.repro(torch=False).output
