import re
import shutil

import pytest
import typer
from hypothesis import given, settings
from hypothesis import strategies as st
from ruamel.yaml import YAML
from typer.testing import CliRunner

from coldshot.commands.upgrade import upgrade
from coldshot.config.params import check_params, load_params
from coldshot.files import read_json, write_json
from coldshot.project import release
from coldshot.project.init import init_project
from coldshot.project.upgrade.params_file import with_missing_keys
from coldshot.project.upgrade.yaml_text import YamlText
from projects import Project
from samples import write_images

CHECKOUT = release.project_files()
RELEASED = (CHECKOUT / "params.yaml").read_text()
OWN_STAGE = (
    "\n  # Mine.\n  upload:\n    cmd: python stages/upload.py  # nightly\n    deps: [results/main/metrics.json]\n"
)


def run_upgrade(root, fails=False):
    app = typer.Typer()
    app.command()(upgrade)
    result = CliRunner().invoke(app, [str(root)], catch_exceptions=False)
    assert bool(result.exit_code) == fails, result.output
    return result.output


def without(text, *keys):
    """A YAML text less these dotted keys, with their comments."""
    for key in keys:
        document = YamlText(text, "")
        block, end = document.root, None
        for name in key.split("."):
            start, _, end = document.spans(block, end)[name]
            block = block[name]
        text = "".join(document.lines[:start] + document.lines[end:])
    return text


def edit(path, change):
    path.write_text(change(path.read_text()))


def contents(root):
    return {file: file.read_bytes() for file in root.rglob("*") if file.is_file() and ".git" not in file.parts}


@pytest.fixture
def old(tmp_path):
    """A project of a release with fewer keys and stages, another `manifest`, and a stage that is now gone."""
    write_images(tmp_path / "images", "cat/a.png")
    init_project(root := tmp_path / "project", name="main", images=tmp_path / "images", files={"descriptions": None})
    gone = "\n  gone:\n    cmd: python stages/gone.py\n"
    edit(root / "dvc.yaml", lambda text: without(text, "stages.vdt").replace("desc: List the", "desc: Old") + gone)
    (root / "stages/vdt.py").rename(root / "stages/gone.py")
    edit(root / "stages/manifest.py", lambda text: text + "# old\n")
    edit(root / "params.yaml", lambda text: without(text, "vdt", "model.precision", "datasets.main.descriptions"))
    edit(root / ".gitignore", lambda text: text.replace("/results/*/*\n", "mine\n"))
    write_json(root / release.RECORD, release.record_of(root))
    return root


def test_an_unedited_project_becomes_a_new_one(old, tmp_path):
    assert "New keys in params.yaml: vdt, model.precision, datasets.main.descriptions" in run_upgrade(old)
    init_project(new := tmp_path / "new", name="main", images=tmp_path / "images", files={"descriptions": None})
    for file in [*release.shipped(CHECKOUT), release.RECORD]:
        assert (old / file).read_text() == (new / file).read_text()
    assert load_params(old / "params.yaml") == load_params(new / "params.yaml")
    assert not (old / "stages/gone.py").exists()
    assert not (old / "before-upgrade").exists()
    assert (
        (old / ".gitignore").read_text().endswith("/results/*/*\n!/results/*/metrics.json\n!/results/*/changes.json\n")
    )
    before = contents(old)
    assert (run_upgrade(old), contents(old)) == ("The project is up to date.\n", before)


def test_nothing_that_the_user_edited_is_lost(old):
    def own_pipeline(text):
        text = text.replace("desc: Old", "desc: Mine").replace("stages/rerank.py", "stages/rerank.py --mine")
        return f"vars:\n  - bucket: b\n{text}{OWN_STAGE}\nmetrics:\n  - mine.json\n"

    edit(old / "dvc.yaml", own_pipeline)
    edit(old / "params.yaml", lambda text: text.replace("  top_k: 5", "  # Ann's choice\n  top_k:   3  # für uns"))
    for name in ("manifest", "rerank", "upload"):
        with (old / f"stages/{name}.py").open("a") as script:
            script.write("# mine\n")
    before = contents(old)

    output = run_upgrade(old)
    assert "Kept your edits to stages/rerank.py, stages.rerank" in output
    assert "Make your edits again in stages/manifest.py, stages.manifest" in output
    for file in ("dvc.yaml", "stages/manifest.py"):
        assert (old / f"before-upgrade/1/{file}.old").read_bytes() == before[old / file]
    for file in ("stages/rerank.py", "stages/upload.py", ".dvc/config"):
        assert (old / file).read_bytes() == before[old / file]
    lines = iter((old / "params.yaml").read_bytes().splitlines())
    assert all(line in lines for line in before[old / "params.yaml"].splitlines())

    pipeline, shipped = (YAML(typ="safe").load(root / "dvc.yaml") for root in (old, CHECKOUT))
    assert list(pipeline["stages"]) == [*shipped["stages"], "upload"]
    assert [name for name, stage in shipped["stages"].items() if pipeline["stages"][name] != stage] == ["rerank"]
    assert (pipeline["vars"], pipeline["metrics"]) == ([{"bucket": "b"}], ["mine.json"])
    assert OWN_STAGE in (old / "dvc.yaml").read_text()
    listed = Project(old.parent).run("dvc", "stage", "list", "--all", "--name-only").output.split()
    assert {"vdt@main", "upload"} < set(listed)
    assert run_upgrade(old) == "The project is up to date.\n"


def test_a_project_without_a_record_is_of_the_first_release(old, monkeypatch, tmp_path):
    assert read_json(release.FIRST_RECORD)["files"].keys() >= {"dvc.yaml", "stages/inputs.py"}
    monkeypatch.setattr(release, "FIRST_RECORD", shutil.move(old / release.RECORD, tmp_path / "first.json"))
    for file in [*old.glob("stages/*.py"), old / "dvc.yaml", old / "params.yaml"]:
        file.write_bytes(file.read_bytes().replace(b"\n", b"\r\n"))
    assert "edit" not in run_upgrade(old)
    assert (old / "dvc.yaml").read_text() == (CHECKOUT / "dvc.yaml").read_text()


@pytest.mark.parametrize(
    ("file", "addition", "message"),
    [
        ("stages/vdt.py", "print('mine')", "needs the name of your own 'stages/vdt.py'"),
        ("dvc.yaml", "  vdt:\n    cmd: mine\n", "needs the name of your own 'stages.vdt'"),
        ("params.yaml", "a: [", "params.yaml is not valid YAML"),
    ],
)
def test_a_refusal_changes_nothing(old, file, addition, message):
    with (old / file).open("a") as opened:
        opened.write(addition)
    before = contents(old)
    assert message in run_upgrade(old, fails=True)
    assert contents(old) == before
    assert "is not a coldshot project" in run_upgrade(old.parent, fails=True)


def sections():
    params = YAML(typ="safe").load(RELEASED)
    return {name: list(block) for name, block in params.items() if name != "datasets"}


@settings(max_examples=15)
@given(st.sets(st.sampled_from([f"{name}.{key}" for name, keys in sections().items() for key in keys[1:]]), max_size=3))
def test_any_keys_come_back_in_place_with_their_comments(keys):
    text, added = with_missing_keys(without(RELEASED, *sorted(keys)), RELEASED)
    assert (text, set(added)) == (RELEASED, keys)


@pytest.mark.parametrize(
    "datasets",
    [
        "datasets:\n    a:\n        images: x\n\n    b:\n        split: val\n        images: y",
        "datasets: {a: {images: x}, b: {images: y, split: val}}",
        "datasets:\n  a: &a\n    images: x\n  b:\n    <<: *a\n    split: val\n  c: *a\n  d:\n    <<: *a\n",
    ],
)
def test_each_dataset_gets_the_defaults_and_not_the_demos_values(datasets):
    theirs = re.sub(r"(?s)\ndatasets:.*", f"\n{datasets}", RELEASED)
    text, _ = with_missing_keys(theirs, RELEASED)
    before, after = (YAML(typ="safe").load(one) for one in (theirs, text))
    assert check_params(after) == check_params(before)
    assert all(dataset["holdout_seed"] == 0 for dataset in after["datasets"].values())
    assert "# Another seed holds out other images." in text
