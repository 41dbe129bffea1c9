"""A dataset's layout, from `params.yaml` through the real stages."""

import json

from samples import write_images


def test_a_chosen_column_reaches_each_stage_that_opens_the_images(project):
    write_images(project.home, "new/a.png", "new/b\nc.png")
    rows = [{"path": name, "label": ["x", "y"], "kind": kind} for name, kind in (("a.png", "cat"), ("b\nc.png", "dog"))]
    (project.home / "new/table.json").write_text(json.dumps(rows))
    project.set("datasets.main.images", "../new/table.json")
    project.set("datasets.main.label_column", "kind")
    run = project.repro("embed_images")
    assert "Their labels come from table.json: 2 classes, 'cat', 'dog'" in run.output
    assert run.work("image") == (4, 0)


def test_suggest_repeats_no_image_whose_path_is_spelt_otherwise(project):
    (folder := project.root / "labels/main").mkdir(parents=True)
    (folder / "own.txt").write_text("path\tlabel\n./test/cat/0.png\tcat\ntest\\dog\\1.png\tdog\n")
    assert "Wrote 4 images" in project.run("coldshot", "suggest", "--audit").output


def test_a_lone_class_stops_the_run(project):
    write_images(project.home, "one/cat/a.png")
    project.set("datasets.main.images", "../one")
    assert "only one class, 'cat'" in project.repro("prompts", fails=True, torch=False).output
