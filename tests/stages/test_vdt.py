"""Descriptions and adapters, through real DVC and a tiny model."""

import json
import shutil

import numpy as np
import pytest
from PIL import Image
from safetensors import safe_open

from projects import Project
from samples import write_images
from tiny_models import Plain


def test_vdt_equals_a_plain_loop_and_a_class_without_sentences_falls_back(vdt_run, tiny_model):
    project, run = vdt_run
    assert "1 classes have no sentences, and fall back to their templates: 'owl'" in run.output
    plain = Plain(tiny_model("siglip2"))

    def unit(vector):
        return vector / np.linalg.norm(vector)

    def mean(*texts):
        return np.mean([unit(plain.text(plain.tokens(text))) for text in texts], axis=0)

    classes = [
        mean("a photo of a cat. it is small.", "a photo of a cat. it has fur."),
        mean("a photo of a dog. it is big."),
    ]
    classes.append(unit(mean("a photo of a owl.", "the owl outdoors")) * np.linalg.norm(classes, axis=1).mean())
    for row in project.table():
        weights = np.exp(
            np.exp(3.0)
            * np.array(classes)
            @ unit(plain.image(plain.pixels(Image.open(project.home / "images" / row["path"]))))
        )
        assert row["prediction"] == ["cat", "dog", "owl"][weights.argmax()]
        assert float(row["confidence"]) == pytest.approx(weights.max() / weights.sum(), abs=2e-4)


def test_the_adapters_figures_files_and_attention(vdt_run):
    project, run = vdt_run
    assert run.work("view") == (18, 0)  # 6 shots, plain and in 2 crops; the broken one gave up its place
    methods = project.metrics()["methods"]
    assert {"vdt", "dclip", "random_words", "clip_a_self", "clip_adapter"} < set(methods)
    assert {"top1", "top1_mean", "top1_std", "base", "new", "h", "h_std", "both"} < set(methods["clip_a_self"])
    assert methods["templates"]["new"] == 100  # owl is the only new class
    rows = [(row["shots"], row["seeds"]) for row in project.table("fewshot") if row["method"] == "clip_a_self"]
    assert rows == [("2", "2"), ("1", "2")]
    with safe_open(project.root / "results/main/adapters/clip_a_self.all.2-shot.seed-0.safetensors", "numpy") as file:
        assert json.loads(file.metadata()["coldshot"])["classes"] == ["cat", "dog", "owl"]
        assert file.get_tensor("query").shape == (32, 8)
    attention = [row for row in project.table("attention") if (row["setting"], row["shots"]) == ("all", "2")]
    assert {row["attribute"] for row in attention} == {"size", "coat"}
    assert float(attention[0]["attention"]) >= float(attention[1]["attention"])


def test_runs_repeat_exactly_on_any_number_of_cores_and_ignore_the_test_split(vdt_project):
    project = vdt_project
    weights = {file.name: file.read_bytes() for file in (project.root / "results/main/adapters").iterdir()}
    (project.home / "images/test/cat/0.png").rename(project.home / "images/test/dog/moved.png")
    assert "adapters@main" not in project.repro(torch=False).stages
    project.repro("--force", "--single-item", "adapters", COLDSHOT_WORKERS=3, OMP_NUM_THREADS=2)
    assert {file.name: file.read_bytes() for file in (project.root / "results/main/adapters").iterdir()} == weights


def test_only_sampled_shots_get_views(vdt_project):
    write_images(vdt_project.home / "images", *(f"train/dog/more{n}.png" for n in range(20)))
    for key, value in {"max_shots": 1, "max_seeds": 1, "shots": 1, "seeds": 0}.items():
        vdt_project.set(f"fewshot.{key}", value)
    assert sum(vdt_project.repro("embed_views").work("view")) == 9


def test_several_sets_are_compared_in_one_run(vdt_project):
    (vdt_project.home / "other.json").write_text('{"cat": ["whiskers"], "owl": ["wings"]}')
    vdt_project.set("datasets.main.descriptions", {"visual": "../descriptions.yaml", "other": "../other.json"})
    vdt_project.set("predict.method", "vdt_other")
    before = vdt_project.metrics()["methods"]
    assert vdt_project.repro().work("description") == (2, 6)
    after = vdt_project.metrics()["methods"]
    assert set(after) - set(before) == {"vdt_other", "dclip_other", "clip_a_self_other"}
    assert all(after[method] == before[method] for method in before)


def test_a_language_model_is_paid_once_by_the_whole_team(project, llm, tmp_path_factory):
    secret = {"OPENAI_API_KEY": "sk-not-a-real-key"}
    project.set("describe.endpoint", llm.url)
    project.repro(torch=False, **secret)
    assert llm.asked() == []  # it is off

    project.set("describe.enabled", True)
    llm.faults |= {"dog": ["length"], "owl": ["refusal", "refusal"]}
    failed = project.repro("describe", fails=True, torch=False, **secret)
    assert "asked 4, reused 0; 40 tokens in, 12 out" in failed.output
    assert '"owl (a kind of bird of prey)"' in str(llm.requests)
    llm.asked()
    run = project.repro(**secret)
    assert llm.asked() == ["dog", "owl"]
    assert "fall back to their templates: 'owl'" in run.output
    assert project.table("descriptions/sentences")[0]["text"] == "a photo of a cat. Its colour is cat."
    project.repro("--force", "--single-item", "describe", **secret)
    assert llm.asked() == ["owl"]
    (project.root / "dvc.lock").unlink()
    project.repro("--no-run-cache", "describe", torch=False)
    files = [file for file in project.home.rglob("*") if file.is_file()]
    assert not [file for file in files if b"sk-not-a-real-key" in file.read_bytes()]

    project.run("dvc", "remote", "add", "--default", "team", tmp_path_factory.mktemp("remote"))
    project.commit()
    project.run("dvc", "push")
    mate = Project(tmp_path_factory.mktemp("mate"))
    mate.run("git", "clone", project.root, "project", cwd=mate.home)
    mate.run("dvc", "pull", "describe", "--with-deps")
    mate.set("vdt.template", "the {}")
    assert "asked 0, reused 4" in mate.repro("describe", torch=False).output

    # What the model wrote can be given back as a file.
    shutil.copyfile(next((mate.root / "results/main/descriptions").glob("*.json")), mate.home / "mine.json")
    before = [row["text"] for row in mate.table("descriptions/sentences")]
    mate.set("describe.enabled", False)
    mate.set("datasets.main.descriptions", "../mine.json")
    mate.repro("describe", torch=False)
    assert [row["text"] for row in mate.table("descriptions/sentences")] == before
    assert llm.asked() == []
