"""Which stages real DVC runs again, for each params key and for changed code."""

import json
import shutil

import pytest
from ruamel.yaml import YAML

from samples import copy_of_the_package, write_wordnet

CLASSIFIERS = {"templates", "confidence", "rerank", "vdt"}
ENCODERS = {"embed_images", "embed_prompts", "embed_wordnet", "embed_descriptions", "embed_views", "embed_train"}
DESCRIBE = {"describe"}
HINTED = {"prompts", "label_files", "recommended", "evaluate"}
RUNS = {"adapters", "recommended", "baselines", "own_methods"}

# A new value for each key, and the stages that read it, directly or through a fingerprint.
CASES = {
    "model.name": ("../other-model", {*ENCODERS, "recommended", "evaluate"}),
    "model.precision": ("fast", ENCODERS),
    "model.detail": (False, {"embed_images", "embed_views", "embed_train"}),
    "prompts.templates": (["a photo of a {}."], {"prompts", "embed_wordnet", "describe"}),
    "prompts.contexts": ("small", HINTED),
    "prompts.ensemble": ("mean_cosine", CLASSIFIERS),
    "predict.method": ("bare", {"evaluate"}),
    "predict.baselines": ("gda", {"baselines"}),
    "methods": ({}, set()),  # see test_own_methods.py
    "confidence.coverage": (0.5, {"evaluate"}),
    "confidence.precision": (0.5, {"evaluate"}),
    "confidence.template_sets": (2, {"confidence"}),
    "confidence.views": ([], {"embed_images", "confidence"}),
    "confidence.threshold": (0.9, {"evaluate"}),
    "confidence.abstain": ([50], {"evaluate"}),
    "hierarchy.enabled": (False, {"embed_wordnet"}),
    "hierarchy.top_k": (1, {"rerank"}),
    "hierarchy.top_down": (False, {"rerank"}),
    "hierarchy.bottom_up": (False, {"rerank"}),
    "hierarchy.blend": (0, {"rerank"}),
    "hierarchy.blend_template": ("{}", {"embed_wordnet"}),
    "hierarchy.phrase": ("{name} {parent}", {"embed_wordnet"}),
    "hierarchy.max_children": (0, {"embed_wordnet"}),
    "hierarchy.abstract": (["feline"], {"embed_wordnet"}),
    "hierarchy.prune": (0.6, {"embed_wordnet"}),
    "hierarchy.wordnet": ("../wordnet", {"prompts", "wordnet", "describe"}),
    "describe.enabled": (True, DESCRIBE),
    "describe.model": ("other", DESCRIBE),
    "describe.endpoint": ("http://127.0.0.1:1/v1", DESCRIBE),
    "describe.domain": ("maps", DESCRIBE),
    "describe.attributes": (["size"], DESCRIBE),
    "describe.attributes_prompt": ("List some.", DESCRIBE),
    "describe.sentences_prompt": ("Describe {name}.", DESCRIBE),
    "describe.temperature": (0, DESCRIBE),
    "describe.max_tokens": (None, DESCRIBE),
    "describe.max_requests": (1, set()),
    "describe.concurrency": (1, set()),
    "vdt.template": ("{}", DESCRIBE),
    "vdt.renormalise": (True, {"vdt"}),
    "vdt.random_words": (0, DESCRIBE),
    "fewshot.adapters": ("clip_adapter_both", {"adapters"}),
    "fewshot.settings": ("all", RUNS),
    "fewshot.shots": (1, RUNS),
    "fewshot.seeds": ([2], RUNS),
    "fewshot.betas": (0.1, {"adapters"}),
    "fewshot.steps": (1, {"adapters"}),
    "fewshot.learning_rate": (0.1, {"adapters"}),
    "fewshot.views": (0, {"embed_views"}),
    "fewshot.max_train": (1, {"embed_train"}),
    "fewshot.max_shots": (3, {"embed_views"}),
    "fewshot.max_seeds": (4, {"embed_views"}),
    "datasets.main.images": ("../fewer", {"manifest"}),
    "datasets.main.classes": ("../classes.txt", {"prompts"}),
    "datasets.main.templates": (["the {} outdoors"], {"prompts", "embed_wordnet", "describe"}),
    "datasets.main.hierarchy": ("../tree.csv", {"prompts", "wordnet"}),
    "datasets.main.descriptions": (None, DESCRIBE),
    "datasets.main.domain": ("maps", DESCRIBE | HINTED),
    "datasets.main.labels": ("../labels.csv", {"label_files"}),
    "datasets.main.background": ("wall", HINTED),
    "datasets.main.proportions": ("equal", {"label_files", "recommended"}),
    "datasets.main.new_classes": (["cat"], {"label_files", "vdt", "evaluate", *RUNS}),
    "datasets.main.split": ("train", {"manifest"}),
    "datasets.main.calibration_split": ("train", {"manifest"}),
    "datasets.main.holdout": (1, {"manifest"}),
    "datasets.main.holdout_seed": (1, {"manifest"}),
    "datasets.main.labelled": (False, {"manifest"}),
    "datasets.main.folders": ("split/class", {"manifest"}),
    "datasets.main.metadata": ("labels.csv", {"manifest"}),
    "datasets.main.label_column": ("label", {"manifest"}),
    "datasets.main.numbered_from": (1, {"prompts"}),
}
# These run to the end, and must need no model. For the others, DVC's own list of what is out of date is enough.
WITHOUT_A_MODEL = ("hierarchy.top_k", "confidence.template_sets", "vdt.renormalise", "fewshot.shots", "fewshot.seeds")


def of_main(stages):
    return {"inputs", *(f"{stage}@main" for stage in stages)}


def downstream(project, before, readers):
    """The readers, and each stage that depends on a file whose bytes are no longer those in `before`, a lock."""
    after = project.lock()
    return of_main(readers) | {name for name in after if after[name].get("deps") != before[name].get("deps")}


def test_a_second_run_runs_only_inputs(vdt_project):
    lock = (vdt_project.root / "dvc.lock").read_bytes()
    assert vdt_project.repro(torch=False).stages == {"inputs"}
    assert (vdt_project.root / "dvc.lock").read_bytes() == lock


def test_every_key_has_a_case(first_run):
    def keys(block, prefix=""):
        for name, value in block.items():
            yield from keys(value, f"{prefix}{name}.") if value and isinstance(value, dict) else [prefix + name]

    # A revision needs a Hub, so test_hub.py has that case.
    assert set(keys(YAML(typ="safe").load(first_run[0].root / "params.yaml"))) == {*CASES, "model.revision"}


@pytest.mark.parametrize("key", CASES)
def test_a_key_outdates_exactly_the_stages_that_read_it(vdt_project, tiny_model, key):
    project = vdt_project
    shutil.copytree(tiny_model("clip"), project.home / "other-model")
    shutil.copytree(project.home / "images", project.home / "fewer", ignore=shutil.ignore_patterns("1.png"))
    (project.home / "classes.txt").write_text("owl\ndog\ncat\n")
    (project.home / "tree.csv").write_text("class,parent\ncat,pet\n")
    (project.home / "labels.csv").write_text("path,label\ntest/cat/0.png,dog\n")
    if key.endswith(("metadata", "label_column")):
        shutil.copy(project.home / "labels.csv", project.home / "images")
    write_wordnet(project.home / "wordnet", {"entity": None, "pet": "entity", "cat": "pet"})
    value, readers = CASES[key]
    project.set(key, value)
    project.run("coldshot", "stage", "inputs", torch=False)
    assert set(json.loads(project.run("dvc", "status", "--json").output)) == of_main(readers)


@pytest.mark.parametrize("key", WITHOUT_A_MODEL)
def test_a_rerun_reaches_those_downstream_and_needs_neither_model_nor_images(vdt_project, key):
    project, (value, readers) = vdt_project, CASES[key]
    before = project.lock()
    shutil.rmtree(project.home / "images")
    shutil.rmtree(project.home / "user-cache")
    project.set(key, value)
    run = project.repro(torch="adapters" in readers)
    assert run.stages == downstream(project, before, readers)
    assert not run.stages & of_main(ENCODERS) - {"inputs"}
    assert "evaluate@main" in run.stages or key == "confidence.template_sets"


def test_machine_settings_and_resaved_files_rerun_nothing(project):
    (project.home / "disk").mkdir()
    (project.home / "images").rename(project.home / "disk/images")
    (project.home / "disk/templates.txt").write_bytes(b"\xef\xbb\xbfa photo of a {}. \r\n\r\nthe {c} outdoors")
    project.set("datasets.main.images", "/data/of/a/teammate/images")
    project.repro(COLDSHOT_DATA_ROOT=project.home / "disk", torch=False)
    (project.home / "disk").rename(project.home / "another")
    variables = {"COLDSHOT_WORKERS": 1, "COLDSHOT_BATCH_SIZE": 3, "COLDSHOT_DEVICE": "cpu"}
    run = project.repro(COLDSHOT_DATA_ROOT=project.home / "another", COLDSHOT_POOL=project.home / "p", **variables)
    assert run.stages == {"inputs"}
    assert "keeping its fingerprint" not in run.output


def test_an_upgrade_reruns_the_stages_whose_code_changed(project):
    installed = project.home / "upgraded"
    copy_of_the_package(installed)

    def upgrade(module, old, new):
        file = installed / "coldshot" / module
        assert old in file.read_text()
        file.write_text(file.read_text().replace(old, new))
        return project.repro(PYTHONPATH=installed)

    assert project.repro(PYTHONPATH=installed).stages == {"inputs"}
    before = project.metrics()["methods"]["bare"]["top1_low"]
    assert upgrade("evaluation/metrics.py", "0.975", "0.6").stages == of_main({"evaluate"}) | {"summary"}
    assert project.metrics()["methods"]["bare"]["top1_low"] > before
    assert upgrade("methods/hierarchy/rerank.py", "-own", "own").stages - {
        "evaluate@main",
        "summary",
    } == of_main({"rerank"})
    # The stages that need the images or the model go by their versions.
    assert upgrade("dataset/embedding.py", "\nfrom ", "\n# Tidied.\nfrom ").stages == {"inputs"}
    run = upgrade("_project/stages/embed_images.py", "VERSION = ", "VERSION = 1000")
    assert (run.stages, run.work("image")) == (of_main({"embed_images"}), (0, 12))
