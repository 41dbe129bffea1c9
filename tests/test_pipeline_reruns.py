"""Which stages real DVC runs again, for each params key and for changed code."""

import shutil
from pathlib import Path

import pytest
from ruamel.yaml import YAML

import coldshot
from samples import write_wordnet

RERANK = {"rerank", "evaluate"}
METHODS = {"classify", "confidence", *RERANK}
PHRASES = {"embed_wordnet", *RERANK}
TEXTS = {"prompts", "embed_prompts", "wordnet", "embed_wordnet", *METHODS}
VECTORS = {"embed_images", *TEXTS} - {"prompts"}
IMAGES = {"manifest", "embed_images", *METHODS}

# A stage is spared when the one before it ran and gave the same bytes.
CASES = {
    "model.name": ("../other-model", VECTORS),
    "model.precision": ("fast", VECTORS),
    "prompts.templates": (["a photo of a {}."], TEXTS),
    "prompts.ensemble": ("mean_cosine", METHODS),
    "predict.method": ("bare", {"evaluate"}),
    "confidence.template_sets": (2, {"confidence", *RERANK}),
    "confidence.views": ([], {"embed_images", *METHODS}),
    "confidence.threshold": (0.9, {"evaluate"}),
    "confidence.abstain": ([50], {"evaluate"}),
    "hierarchy.enabled": (False, {"wordnet", *PHRASES}),
    "hierarchy.top_k": (1, RERANK),
    "hierarchy.top_down": (False, RERANK),
    "hierarchy.bottom_up": (False, RERANK),
    "hierarchy.blend": (0, RERANK),
    "hierarchy.blend_template": ("{}", PHRASES),
    "hierarchy.phrase": ("{name} {parent}", PHRASES),
    "hierarchy.max_children": (0, PHRASES),
    "hierarchy.abstract": (["feline"], PHRASES),
    "hierarchy.prune": (0.6, PHRASES),
    "hierarchy.wordnet": ("../wordnet", {"prompts", "wordnet", *PHRASES}),
    "datasets.main.images": ("../fewer", IMAGES),
    "datasets.main.classes": ("../classes.txt", TEXTS),
    "datasets.main.templates": (["the {} outdoors"], TEXTS),
    "datasets.main.hierarchy": ("../tree.csv", {"prompts", "wordnet", *PHRASES}),
    "datasets.main.split": ("train", IMAGES),
    "datasets.main.labelled": (False, {"manifest", "prompts", "embed_images", "evaluate"}),
}
# These read no embed stage's params, and must run without a model.
ORDER = ["classify", "confidence", "rerank", "evaluate"]
CHEAP = [key for key, (_, stages) in CASES.items() if stages <= METHODS]


def of_main(stages):
    return {"inputs", *(f"{stage}@main" for stage in stages)}


def test_a_second_run_runs_only_inputs(project):
    lock = (project.root / "dvc.lock").read_bytes()
    assert project.repro(torch=False).stages == {"inputs"}
    assert (project.root / "dvc.lock").read_bytes() == lock


def test_every_key_has_a_case(first_run):
    def keys(block, prefix=""):
        for name, value in block.items():
            yield from keys(value, f"{prefix}{name}.") if isinstance(value, dict) else [prefix + name]

    # A revision needs a Hub, so test_hub.py has that case.
    assert set(keys(YAML(typ="safe").load(first_run[0].root / "params.yaml"))) == {*CASES, "model.revision"}


@pytest.mark.parametrize("key", CASES)
def test_a_key_reruns_the_stages_that_read_it_and_those_downstream(project, tiny_model, key):
    shutil.copytree(tiny_model("clip"), project.home / "other-model")
    shutil.copytree(project.home / "images", project.home / "fewer", ignore=shutil.ignore_patterns("1.png"))
    (project.home / "classes.txt").write_text("owl\ndog\ncat\n")
    (project.home / "tree.csv").write_text("class,parent\ncat,pet\n")
    write_wordnet(project.home / "wordnet", {"entity": None, "pet": "entity", "cat": "pet"})
    if key.endswith("labelled"):
        project.set("datasets.main.classes", "../classes.txt")
        project.repro()
    value, stages = CASES[key]
    project.set(key, value)
    before = project.method_outputs()
    ran = project.repro(torch=key not in CHEAP).stages
    # A tiny random model may give the same answers under another setting.
    unchanged = key in CHEAP and project.method_outputs() == before
    assert ran == of_main(stages) or (unchanged and ran == of_main({min(stages, key=ORDER.index)}))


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
    shutil.copytree(Path(coldshot.__file__).parent, installed / "coldshot")

    def upgrade(module, old, new):
        file = installed / "coldshot" / module
        assert old in file.read_text()
        file.write_text(file.read_text().replace(old, new))
        return project.repro(PYTHONPATH=installed)

    assert project.repro(PYTHONPATH=installed).stages == {"inputs"}
    before = project.metrics()["methods"]["bare"]["top1_low"]
    assert upgrade("report/metrics.py", "0.975", "0.6").stages == of_main({"evaluate"})
    assert project.metrics()["methods"]["bare"]["top1_low"] > before
    assert upgrade("methods/zero_shot.py", "@ classes.T", "@ -classes.T").stages == of_main(
        {"wordnet", "embed_wordnet", *METHODS}
    )
    run = upgrade("data/decode.py", "DECODER_VERSION = ", "DECODER_VERSION = 1000 + ")
    assert run.work("image") == (12, 0)
    assert run.work("prompt") in (None, (0, 9))
