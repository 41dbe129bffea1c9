"""Presets, with stand-ins for OpenAI's lists: the real files are not ours to ship."""

import hashlib
import json
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
import torch

from coldshot.config.params import load_params
from coldshot.errors import ColdshotError
from coldshot.text.presets.catalog import CATALOG, Preset, imagenet_classes
from coldshot.text.presets.downloads import Download
from projects import Project
from samples import CHECKOUT, copy_of_the_package, write_images

FILES = {"classes": CATALOG["classes"]["imagenet"]["file"], "templates": CATALOG["templates"]["openai"]["file"]}
LISTS = {"classes": [f"name {n}" for n in range(1000)], "templates": [f"view {n} of {{c}}" for n in range(80)]}
GOLDFISH, STINGRAY = "n01443537", "n01498041"  # classes 1 and 6: R has both, and A only the second


def write_lists(folder, lists):
    """Each stand-in's checksum."""
    folder.mkdir()
    for kind, items in lists.items():
        (folder / FILES[kind][1]).write_text(json.dumps({"imagenet1k": items}))
    return {k: hashlib.sha256((folder / FILES[k][1]).read_bytes()).hexdigest() for k in lists}


@pytest.fixture
def _copies(tmp_path, monkeypatch):
    for kind, sha256 in write_lists(tmp_path / "copies", LISTS).items():
        for recipe in (recipe for recipe in CATALOG[kind].values() if "file" in recipe):
            monkeypatch.setitem(recipe, "file", [*recipe["file"][:2], sha256])
    monkeypatch.setenv("COLDSHOT_DOWNLOADS", str(tmp_path / "copies"))


@pytest.mark.usefixtures("_copies")
def test_each_preset_has_its_folders_ids_and_its_subset():
    classes = {name: Preset("classes", name).read() for name in CATALOG["classes"]}
    assert [len(listed) for listed in classes.values()] == [1000, 1000, 200, 200, 1000, 10]
    assert classes["imagenet-v2"][1] == {"id": "1", "name": "name 1", "wnid": GOLDFISH}
    assert classes["imagenet-r"][0] == classes["imagenet"][1] == {"id": GOLDFISH, "name": "name 1", "wnid": GOLDFISH}
    assert classes["imagenet-a"][0]["id"] == STINGRAY
    assert [row["wnid"] for row in imagenet_classes()] == sorted(listed["id"] for listed in classes["imagenet-sketch"])
    assert Preset("templates", "openai").read() == LISTS["templates"]
    assert len(set(Preset("templates", "openai7").read())) == 7


@pytest.mark.usefixtures("_copies")
def test_a_copy_that_differs_is_refused_and_left_alone(tmp_path):
    (copy := tmp_path / "copies/en_classnames.json").write_text("mine")
    with pytest.raises(ColdshotError, match="is not the pinned file"):
        Preset("classes", "imagenet").read()
    assert copy.read_text() == "mine"


def test_a_download_is_checked_and_made_once(tmp_path):
    sha256 = write_lists(tmp_path / "site", LISTS)["classes"]
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path / "site")
    ) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        good = Download(f"http://127.0.0.1:{server.server_port}", "en_classnames.json", sha256)
        for bad, cause in ((good._replace(sha256="0" * 64), "does not match"), (good._replace(name="gone"), "404")):
            with pytest.raises(ColdshotError, match=f"{cause}.*COLDSHOT_DOWNLOADS"):
                bad.fetch()
            assert not bad.is_here()
        good.fetch()
        server.shutdown()
    assert json.loads(good.fetch().read_text())["imagenet1k"] == LISTS["classes"]


def test_the_papers_params_file_runs(tmp_path, tiny_model):
    installed = copy_of_the_package(tmp_path / "site")
    catalog = (installed / "text/presets/presets.yaml").read_text()
    for kind, sha256 in write_lists(tmp_path / "copies", LISTS | {"templates": LISTS["templates"][:2]}).items():
        catalog = catalog.replace(FILES[kind][2], sha256)
    (installed / "text/presets/presets.yaml").write_text(catalog)
    folders = [f"{top}/{STINGRAY}" for top in ("imagenet/val", "sketch", "imagenet-r", "imagenet-a")]
    write_images(tmp_path / "data", *(f"{f}/a.png" for f in [*folders, "imagenetv2-matched-frequency-format-val/6"]))
    (tmp_path / "data/imagenet-r/README.txt").write_text("n01443537 goldfish")

    project = Project(tmp_path)
    project.init("--images", "data/sketch", "--classes", "imagenet-sketch")
    shutil.copyfile(CHECKOUT / "benchmarks/hierarchy-clip.yaml", project.root / "params.yaml")
    project.set("model.name", str(tiny_model("clip")))
    here = {"PYTHONPATH": installed.parent, "COLDSHOT_DATA_ROOT": tmp_path / "data"}
    # `inputs` checks every dataset; these two have the layouts that differ.
    run = project.repro("evaluate@imagenet-v2", "evaluate@imagenet-a", COLDSHOT_DOWNLOADS=tmp_path / "copies", **here)
    assert "pruned " in run.output
    assert project.table(dataset="imagenet-v2")[0]["label"] == "6"
    [row], subset = project.table(dataset="imagenet-a"), {row["wnid"] for row in imagenet_classes() if row["a"] == "1"}
    assert {row["label"], *(row[f"top{n}"] for n in "12345")} <= subset
    assert {row["class"] for row in project.table("senses", "imagenet-a")} == subset
    assert "top1_abstain_21" in project.metrics("imagenet-a")["confidence"]["consistency"]

    run = project.repro("evaluate@imagenet-a", **here)  # a teammate, who has neither a copy nor the download
    assert run.stages == {"inputs"}


def test_the_vdt_params_file_runs(tmp_path, tiny_model):
    file = CHECKOUT / "benchmarks/vdt.yaml"
    datasets = load_params(file).datasets
    assert (
        {d.templates for d in datasets.values()}
        == {d.descriptions for d in datasets.values()}
        == {*CATALOG["descriptions"]}
    )

    names = ["banded", "bubbly", "cracked", "dotted"]
    split = {
        part: [[f"{name}/{part}.png", k, name] for k, name in enumerate(names)] for part in ("train", "val", "test")
    }
    write_images(tmp_path / "dtd/images", *(row[0] for rows in split.values() for row in rows))
    (tmp_path / "dtd/split_zhou_DescribableTextures.json").write_text(json.dumps(split))
    torch.save({name: [f"{name} texture. It is {n}." for n in "ab"] for name in names}, tmp_path / "dtd.pt")
    installed = copy_of_the_package(tmp_path / "site")
    catalog, pinned = installed / "text/presets/presets.yaml", CATALOG["descriptions"]["vdt/dtd"]["file"][2]
    catalog.write_text(
        catalog.read_text().replace(pinned, hashlib.sha256((tmp_path / "dtd.pt").read_bytes()).hexdigest())
    )

    project = Project(tmp_path)
    project.init("--images", "dtd", "--descriptions", "vdt/dtd")
    shutil.copyfile(file, project.root / "params.yaml")
    project.set("model.name", str(tiny_model("clip")))
    project.set("datasets", {"dtd": datasets["dtd"].model_dump()})
    project.set("fewshot.steps", 2)
    project.repro(PYTHONPATH=installed.parent, COLDSHOT_DATA_ROOT=tmp_path, COLDSHOT_DOWNLOADS=tmp_path)
    methods = project.metrics("dtd")["methods"]
    assert all("h" in methods[method] for method in ("templates", "vdt", "clip_adapter", "clip_a_self"))
    assert "clip_a_self" in project.run("coldshot", "results", "--all", PYTHONPATH=installed.parent).output
