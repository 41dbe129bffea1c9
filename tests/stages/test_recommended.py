"""The recommended classifiers, label files and calibration, through real DVC."""

import csv
import shutil

import numpy as np
import pytest

import coldshot
from coldshot.methods.table import of_stage
from samples import write_images

BASELINES = of_stage("baselines")
NAMES = ("cat", "dog", "owl")


def fill_in(file, label):
    with file.open(encoding="utf-8", newline="") as opened:
        rows = list(csv.DictReader(opened))
    with file.open("w", encoding="utf-8-sig", newline="") as opened:  # as a spreadsheet would save it
        writer = csv.DictWriter(opened, rows[0], delimiter=";")
        writer.writeheader()
        writer.writerows(row | {"label": label(number)} for number, row in enumerate(rows))
    return [row["path"] for row in rows]


def test_suggested_labels_teach_win_and_calibrate(project):
    write_images(project.home / "flat", *(f"{n}.png" for n in range(40)))
    (project.home / "names.txt").write_text("\n".join(NAMES))
    project.set("datasets.main.images", "../flat")
    project.set("datasets.main.classes", "../names.txt")
    project.set("predict.method", "auto")
    project.repro()
    assert project.metrics()["predictions_by"] == "transductive"
    shutil.rmtree(project.home / "flat")

    for flags in (["-n", 3], ["-n", 3], ["--audit", "-n", 20]):
        project.run("coldshot", "suggest", *flags, torch=False)
    folder = project.root / "labels/main"
    shots = fill_in(folder / "shot-1.csv", NAMES.__getitem__) + fill_in(
        folder / "shot-2.csv", ["Owl", "none", ""].__getitem__
    )
    audit = fill_in(folder / "audit-1.csv", lambda number: NAMES[number % 3])
    assert len({*shots, *audit}) == 26
    assert (project.root / "results/main/to-label-audit-1.html").read_text().count("<img") == 20
    assert "may hold labels" in project.run("coldshot", "suggest", "--out", folder / "shot-1.csv", fails=True).output

    project.repro(torch=False)
    rows, metrics = {row["path"]: row for row in project.table()}, project.metrics()
    assert [rows[path]["prediction"] for path in shots[:5] + audit[:3]] == [*NAMES, "owl", "", *NAMES]
    assert [rows[path]["given"] for path in shots] == ["true"] * 5 + ["false"]
    assert rows[shots[4]]["background"] == "none"
    assert (metrics["predictions_by"], metrics["images"]["labelled"], metrics["trust"]["images"]) == (
        "semi_supervised",
        20,
        20,
    )
    assert metrics["methods"]["semi_supervised"]["top1"] < 100  # the audit scores the classifier, not its own labels
    others = [row for row in rows.values() if row["given"] == "false"]
    assert {row["accepted"] for row in others} == {"false"}  # 20 images cannot prove 95%
    assert all(set(row["label_set"].split("; ")) <= set(NAMES) for row in others)


@pytest.fixture(scope="module")
def full(vdt_run, tmp_path_factory):
    """With shots, a calibration split, a hint, background classes and every baseline."""
    project = vdt_run[0].copy_to(tmp_path_factory.mktemp("home"))
    write_images(project.home / "images", *(f"calibration/{name}/{n}.png" for name in NAMES for n in range(4)))
    edits = {"predict.method": "auto", "predict.baselines": list(BASELINES), "prompts.contexts": "small"}
    edits |= {"datasets.main.domain": "pets", "datasets.main.background": ["wall"], "fewshot.adapters": []}
    for key, value in edits.items():
        project.set(key, value)
    return project, project.repro()


def test_every_method_is_scored_and_compared(full):
    project, run = full
    metrics, methods = project.metrics(), (*of_stage("recommended"), *BASELINES)
    assert run.work("prompt") == (8 * 3 + 3 + 2, 9)
    assert (metrics["predictions_by"], metrics["trust"]["images"], metrics["images"]["predicted"]) == (
        "semi_supervised",
        12,
        6,
    )
    for figures in (metrics["methods"][method] for method in methods):
        assert figures["gain"] == pytest.approx(figures["top1"] - metrics["methods"]["templates"]["top1"], abs=0.02)
    assert {"base", "new", "h", "top1_mean"} <= metrics["methods"]["few_shot"].keys()
    assert "default" in metrics["confidence"]
    assert ("few_shot", "gda") in {(row["method"], row["against"]) for row in project.table("differences")}
    assert {row["shots"] for row in project.table("fewshot") if row["method"] == "proker"} == {"1", "2"}


def test_test_labels_and_new_images_change_no_answer(full, tmp_path):
    project = full[0].copy_to(tmp_path)

    def answers(*methods):
        dataset = coldshot.Project(project.root).dataset()
        hashes = dataset.images().index["sha256"].to_pylist()
        return {(m, h): row for m in methods for h, row in zip(hashes, dataset.predictions(m).to_pylist(), strict=True)}

    def same(before, after):
        return all(
            after[key]["prediction"] == row["prediction"] and abs(after[key]["confidence"] - row["confidence"]) < 1e-3
            for key, row in before.items()
        )

    inductive, everyone = (
        answers("zero_shot", "few_shot"),
        answers("zero_shot", "few_shot", "transductive", "semi_supervised", "gda"),
    )
    for old, new in (("cat", "x"), ("dog", "cat"), ("x", "dog")):
        (project.home / "images/test" / old).rename(project.home / "images/test" / new)
    project.repro(torch=False)
    assert same(everyone, answers("zero_shot", "few_shot", "transductive", "semi_supervised", "gda"))
    write_images(project.home / "images", *(f"test/owl/new{n}.png" for n in range(20)))
    assert "20 new, 7 kept" in project.repro().output
    assert same(inductive, answers("zero_shot", "few_shot"))


def test_a_saved_classifier_gives_the_pipelines_answers_and_refuses_another_model(full, tmp_path, tiny_model):
    project, saved, out = full[0].copy_to(tmp_path), tmp_path / "pets.safetensors", tmp_path / "new.csv"
    project.run("coldshot", "export", saved, torch=False)
    project.run("coldshot", "classify", "images/test", "--classifier", saved, "--out", out, cwd=tmp_path, torch=False)
    with out.open(newline="") as file:
        rows = list(csv.DictReader(file))
    columns = ("prediction", "confidence", "label", "label_set", "accepted", "unlisted", "background")
    assert [[row[c] for c in columns] for row in rows] == [[row[c] for c in columns] for row in project.table()]
    other = ("--classifier", saved, "--model", tiny_model("clip"))
    assert "another model" in project.run("coldshot", "classify", "../images", *other, fails=True, torch=False).output


def test_a_notebook_gets_arrays_in_the_order_of_the_predictions(full):
    dataset = coldshot.Project(full[0].root).dataset("main")
    images, prompts, classifier = dataset.images(), dataset.store("prompt"), dataset.classifier("zero_shot")
    assert images.index["path"].to_pylist() == [row["path"] for row in full[0].table()]
    names = prompts.array[[prompts.index["text"].to_pylist().index(name) for name in NAMES]]
    best = (images.array @ (names / np.linalg.norm(names, axis=1, keepdims=True)).T).argmax(axis=1)
    assert dataset.classes()["id"].take(best).to_pylist() == dataset.predictions("bare")["prediction"].to_pylist()
    found = [prediction.prediction for prediction in classifier.predict_vectors(images)]
    assert found == dataset.predictions("zero_shot")["prediction"].to_pylist()
    with pytest.raises(coldshot.ColdshotError, match="another model"):
        classifier.predict_vectors(coldshot.Vectors(images.array, images.index, "other", 1, 0))


def test_the_one_shot_command_gives_the_pipelines_answers_from_its_pool(full, tmp_path, tiny_model):
    project = full[0].copy_to(tmp_path)
    flags = [
        "--model",
        tiny_model("siglip2"),
        "--precision",
        "exact",
        "--templates",
        "templates.txt",
        "--domain",
        "pets",
    ]
    flags += ["--descriptions", "descriptions.yaml", "--out", "out.csv"]
    for method, more in (("transductive", []), ("semi_supervised", ["--examples", "images"])):
        project.run("coldshot", "classify", "images/test", *flags, *more, cwd=tmp_path, torch=False)
        with (tmp_path / "out.csv").open(newline="") as file:
            rows = [[row[f"top{n}"] for n in "123"] for row in csv.DictReader(file)]
        stored = coldshot.Project(project.root).dataset().predictions(method).to_pylist()
        assert rows == [[row[f"top{n}"] for n in "123"] for row in stored]
