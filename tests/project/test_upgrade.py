"""Projects that the released versions made and ran, with a tiny model. That model is not here.

Nor are the images of 0.2.0. The manifest of 0.1.0 lacks a column, so its images are.
"""

import re
import tarfile

import hypothesis
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st
from ruamel.yaml import YAML
from typer.testing import CliRunner

import coldshot
from coldshot.cli import app
from coldshot.config.params import DEFAULTS, check_params, load_params
from coldshot.project.upgrade import _add_missing_keys
from coldshot.project.yaml_document import dump_document, load_document
from projects import Project
from samples import CHECKOUT

OWN_STAGE = """
  # Mine.
  upload:
    cmd: python stages/upload.py  # nightly
    deps:
      - results/main/metrics.json
"""


def unpack(version, home):
    with tarfile.open(CHECKOUT / f"tests/formats/project-{version}.tar.xz") as archive:
        archive.extractall(home, filter="tar")
    project = Project(home)
    project.run("git", "init")
    project.commit()
    return project


@pytest.fixture
def old(tmp_path):
    return unpack("0.2.0", tmp_path)


def upgrade(root, fails=False):
    result = CliRunner().invoke(app, ["upgrade", str(root)], catch_exceptions=False)
    assert bool(result.exit_code) == fails, result.output
    return result.output


def edit(path, change):
    path.write_text(change(path.read_text()))


def contents(root):
    return {file: file.read_bytes() for file in root.rglob("*") if file.is_file() and ".git" not in file.parts}


def comments(text):
    return re.findall(r"(?m)(?:^| )(#.*)", text)


def as_upgraded(params):
    """It encodes nothing new until the user asks, and gets the new flag."""
    values = params.model_dump()
    values["model"]["detail"], values["fewshot"]["max_train"], values["confidence"]["threshold"] = False, 0, None
    return check_params(values)


def assert_same(rows, expected):
    for row, before in zip(rows, expected, strict=True):
        numbers = {
            key: pytest.approx(float(before[key]), abs=2e-4) for key in ("confidence", "unlisted") if before.get(key)
        }
        assert {key: float(row[key]) if key in numbers else row[key] for key in before} == before | numbers


def test_the_last_releases_project_opens_as_it_is(old):
    before, dataset = contents(old.root), coldshot.Project(old.root).dataset()
    assert "labelled by few_shot" in old.run("coldshot", "results", "--all", torch=False).output
    assert dataset.predictions()["prediction"].to_pylist() == [row["prediction"] for row in old.table()]
    assert dataset.store("prompt").index["template"][0].as_py() == "{}"
    found = dataset.classifier("zero_shot").predict_vectors(dataset.images())
    stored = dataset.predictions("zero_shot").to_pylist()
    assert all(one.prediction == row["prediction"] for one, row in zip(found, stored, strict=True) if not row["given"])
    assert contents(old.root) == before
    assert "Run `coldshot upgrade`" in old.repro(fails=True).output
    old.set("fewshot.shots", [1])
    with pytest.raises(coldshot.ColdshotError, match=r"fewshot\.shots has changed"):
        dataset.classifier()


@pytest.mark.parametrize("version", ["0.1.0", "0.2.0"])
def test_an_upgraded_project_gives_the_same_predictions_and_encodes_nothing(tmp_path, version):
    project = unpack(version, tmp_path)
    before, params = project.table(), load_params(project.root / "params.yaml")
    if version == "0.2.0":  # whose `auto` has been improved on since
        every = pq.read_table(project.root / "results/main/predictions.parquet").to_pylist()
        kept = ("path", "prediction", "confidence", "top2")
        before = [{key: row[key] or "" for key in kept} for row in every if row["method"] == "templates"]
    before = [{key: value for key, value in row.items() if key != "low_confidence"} for row in before]
    assert "Your" not in upgrade(project.root)
    assert load_params(project.root / "params.yaml") == as_upgraded(params)
    assert not {"stages", "before-upgrade"} & {path.name for path in project.root.iterdir()}
    assert (project.root / "dvc.yaml").read_text() == (CHECKOUT / "dvc.yaml").read_text()
    if version == "0.1.0":  # which had no contexts, whose texts would need the model
        project.set("prompts.contexts", None)
    else:
        project.set("predict.method", "templates")
    run = project.repro()
    assert run.work("train") is None
    assert (run.work("image")[0], run.work("prompt")[0]) == (0, 0)
    assert_same(project.table(), before)
    assert (project.root / "results/main/report.html").read_text().count("data:image") == len(before)
    assert upgrade(project.root) == "The project is up to date.\n"


def test_nothing_that_the_user_edited_is_lost(old):
    def own_pipeline(text):
        text = text.replace("stages/rerank.py", "stages/rerank.py --mine")
        watching = "      - fingerprints/code/upload.json\n      - cache/main/rankings.parquet\n"
        return f"vars:\n  - bucket: b\n{text}{OWN_STAGE}{watching}\nmetrics:\n  - mine.json\n"

    def own_params(text):
        text = text.replace("  top_k: 5", "  # Ann's choice\n  top_k:   3  # für uns")
        return text.replace("\npredict:", "\n# Ask Ben first.\npredict:") + "# The end.\n"

    edit(old.root / "dvc.yaml", own_pipeline)
    edit(old.root / "params.yaml", own_params)
    edit(old.root / "stages/manifest.py", lambda text: text + "# mine\n")
    (old.root / "stages/upload.py").write_text("from coldshot.layout import PARAMS\n")
    before, params = contents(old.root), load_params(old.root / "params.yaml")

    output = upgrade(old.root)
    assert "Your edits to stages/manifest.py, stages.rerank no longer take effect" in output
    assert "Your stage upload reads cache/main/rankings.parquet" in output
    assert "Your stages/upload.py imports" in output
    for file in ("dvc.yaml", "stages/manifest.py"):
        assert (old.root / f"before-upgrade/1/{file}.old").read_bytes() == before[old.root / file]
    assert [file.name for file in (old.root / "stages").iterdir()] == ["upload.py"]
    for file in ("stages/upload.py", ".dvc/config", "labels/main/mine.csv"):
        assert (old.root / file).read_bytes() == before[old.root / file]

    text = (old.root / "params.yaml").read_text()
    assert load_params(old.root / "params.yaml") == as_upgraded(params)
    assert set(comments(before[old.root / "params.yaml"].decode())) < set(comments(text))
    assert re.search(r"(?s)# Ask Ben first.\npredict:.*  # Ann's choice\n  top_k: 3 +# für uns\n", text)
    assert re.findall(r"(?m)^\w+", text)[:3] == ["datasets", "model", "predict"]

    pipeline, shipped = (YAML(typ="safe").load(root / "dvc.yaml") for root in (old.root, CHECKOUT))
    assert list(pipeline["stages"].items())[:-1] == list(shipped["stages"].items())
    assert (pipeline["vars"], pipeline["metrics"]) == ([{"bucket": "b"}], ["mine.json"])
    assert f"{OWN_STAGE}      - stages/upload.py\n" in (old.root / "dvc.yaml").read_text()
    assert {"vdt@main", "upload"} < set(old.run("dvc", "stage", "list", "--all", "--name-only").output.split())
    assert upgrade(old.root) == "The project is up to date.\n"


def test_an_edited_stage_that_the_release_leaves_alone_stays(old):
    upgrade(old.root)
    edit(old.root / "dvc.yaml", lambda text: text.replace("stage rerank", "stage rerank --mine"))
    before = contents(old.root)
    assert (upgrade(old.root), contents(old.root)) == ("The project is up to date.\n", before)


def test_windows_line_endings_are_no_edit(old):
    for file in [*old.root.glob("stages/*.py"), old.root / "dvc.yaml", old.root / "params.yaml"]:
        file.write_bytes(file.read_bytes().replace(b"\n", b"\r\n"))
    assert "your" not in upgrade(old.root).lower()


@pytest.mark.parametrize(
    ("file", "addition", "message"),
    [
        ("dvc.yaml", "  baselines:\n    cmd: mine\n", "needs the name of your own 'stages.baselines'"),
        ("params.yaml", "a: [", "params.yaml is not valid YAML"),
    ],
)
def test_a_refusal_changes_nothing(old, file, addition, message):
    edit(old.root / file, lambda text: text + addition)
    before = contents(old.root)
    assert message in upgrade(old.root, fails=True)
    assert contents(old.root) == before
    assert "is not a coldshot project" in upgrade(old.home, fails=True)


def with_missing_keys(path):
    added = _add_missing_keys(document := load_document(path), {})
    return dump_document(document), added


KEYS = re.findall(r"(?m)^(?:  # .*\n)+  \w+: [^>\n]*[^,\n]\n", DEFAULTS.read_text())


@given(st.sets(st.sampled_from(KEYS), min_size=1, max_size=3))
@hypothesis.settings(max_examples=10)
def test_any_keys_come_back_with_their_comments(tmp_path, keys):
    text = whole = DEFAULTS.read_text().replace("images: null", "images: photos")
    for key in keys:
        text = text.replace(key, "")
    (tmp_path / "params.yaml").write_text(text)
    after, added = with_missing_keys(tmp_path / "params.yaml")
    assert (YAML(typ="safe").load(after), len(added)) == (YAML(typ="safe").load(whole), len(keys))
    assert sorted(comments(after)) == sorted(comments(whole))
    assert all(key in after for key in keys)


@pytest.mark.parametrize(
    "datasets",
    [
        "datasets:\n    a:\n        images: x\n\n    b:\n        split: val\n        images: y",
        "datasets: {a: {images: x}, b: {images: y, split: val}}",
        "datasets:\n  a: &a\n    images: x\n  b:\n    <<: *a\n    split: val\n  c: *a\n  d:\n    <<: *a\n",
    ],
)
def test_each_dataset_gets_the_defaults(tmp_path, datasets):
    (tmp_path / "params.yaml").write_text(datasets)
    text, _ = with_missing_keys(tmp_path / "params.yaml")
    before, after = (YAML(typ="safe").load(one) for one in (datasets, text))
    assert check_params(after) == check_params(before)
    assert all(dataset["holdout_seed"] == 0 for dataset in after["datasets"].values())
    assert "# Another seed holds out other images." in text
