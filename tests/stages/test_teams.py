"""Two people with separate homes, through real git, DVC and S3, by the commands in docs/teams.md."""

import json
import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psutil
import pytest

from llm_server import LlmServer
from manual import commands, follow
from projects import Project
from samples import write_images


def clone(project, home):
    mate = Project(home)
    mate.run("git", "clone", project.root, "project", cwd=home)
    mate.commit()  # which gives git a name
    return mate


def add_template(project, template):
    with (project.home / "templates.txt").open("a") as file:
        file.write(f"{template}\n")


def encoded_in(run):
    return sum(map(int, re.findall(r"encoded (\d+), reused", run.output)))


@pytest.fixture(scope="module")
def described(vdt_run, tiny_model, tmp_path_factory):
    """A project with its own model folder, adapters, two bad images, and replies from a server that has since gone."""
    project = vdt_run[0].copy_to(tmp_path_factory.mktemp("ana"))
    shutil.copytree(tiny_model("siglip2"), project.home / "model")
    with LlmServer() as server:
        edits = {"model.name": "../model", "describe.enabled": True, "describe.endpoint": server.url}
        for key, value in (edits | {"fewshot.shots": [2], "fewshot.seeds": [0]}).items():
            project.set(key, value)
        project.repro(OPENAI_API_KEY="sk-not-a-real-key")
        server.shutdown()
    project.commit()
    return project


def test_a_teammate_works_from_pulled_outputs(described, shared, tmp_path_factory):
    ana = described.copy_to(tmp_path_factory.mktemp("ana"))
    follow(ana, commands("Push", REMOTE=shared), torch=False)
    ben = clone(ana, tmp_path_factory.mktemp("ben"))
    _, run = follow(ben, commands("Pull"), torch=False)
    assert run.stages == {"inputs"}
    assert "../images is not on this machine; keeping its fingerprint" in run.output
    assert "../model is not on this machine; keeping its fingerprint" in run.output

    # With neither the images nor the model.
    for key, value in {"confidence.template_sets": 2, "hierarchy.top_down": False, "fewshot.shots": [1]}.items():
        ben.set(key, value)
    run = ben.repro()
    assert {"confidence@main", "rerank@main", "adapters@main", "evaluate@main"} < run.stages
    assert {row["shots"] for row in ben.table("fewshot") if row["method"] == "clip_a_self"} == {"1"}
    assert encoded_in(run) == 0
    assert (ben.root / "results/main/report.html").read_text().count("data:image/webp") == 6

    # An upgrade reruns the image stages, and each has an image that does not decode.
    run = ben.repro("--force", "--single-item", "embed_images", "embed_views", torch=False)
    assert (run.work("image"), run.work("view")) == ((0, 12), (0, 18))
    for name in ("image_vectors", "view_vectors"):
        skipped = f"cache/main/{name}/skipped.parquet"
        assert (ben.root / skipped).read_bytes() == (ana.root / skipped).read_bytes()

    # With the model.
    shutil.copytree(ana.home / "model", ben.home / "model")
    (ben.home / "classes.csv").write_text("id,name\ncat,kitten\ndog,dog\nowl,owl\n")
    ben.set("datasets.main.classes", "../classes.csv")
    run = ben.repro("embed_prompts", "embed_images")
    assert (run.work("image"), run.work("prompt")) == (None, (3, 6))
    ben.set("datasets.main.classes", None)

    # With the images too, at another path.
    images = shutil.copytree(ana.home / "images", ben.home / "disk/images")
    write_images(images, *(f"test/owl/new{n}.png" for n in range(10)))
    shutil.copy(ana.home / "templates.txt", ben.home)
    add_template(ben, "a drawing of a {}")
    run = ben.repro("embed_images", "embed_prompts", "describe", COLDSHOT_DATA_ROOT=images.parent)
    assert (run.work("image"), run.work("prompt")) == ((20, 12), (3, 9))
    assert "asked 0, reused 4" in run.output


def test_two_people_work_at_once_on_one_pool(project, shared, tmp_path_factory):
    project.commit()
    people = {"ana": project, "ben": project.copy_to(tmp_path_factory.mktemp("ben"))}

    def work(name, owner):
        write_images(people[name].home / "images", *(f"test/dog/{owner}{n}.png" for n in range(5)))
        people[name].run("git", "switch", "--create", f"{name}-{owner}")
        lines = commands("Share a pool", POOL=shared)
        return follow(people[name], lines, ["embed_images"], torch=name == owner)[0].work("image")

    with ThreadPoolExecutor() as threads:
        assert list(threads.map(work, people, people)) == [(10, 12)] * 2
        assert list(threads.map(work, people, reversed(people))) == [(0, 32)] * 2
    assert len({person.lock()["embed_images@main"]["outs"][0]["md5"] for person in people.values()}) == 1


def test_two_branches_merge_without_encoding(project, tmp_path_factory):
    """Each adds images, and only the outputs of both together have them all."""
    project.run("dvc", "remote", "add", "--default", "team", tmp_path_factory.mktemp("remote"))
    project.commit()
    ana, ben = project, project.copy_to(tmp_path_factory.mktemp("ben"))
    ben.run("git", "switch", "--create", "ben")
    for person, image in ((ana, "test/cat/ana.png"), (ben, "test/dog/ben.png")):
        write_images(person.home / "images", image)
        assert person.repro("embed_images").work("image") == (2, 12)
        person.commit()
    ben.run("dvc", "push")
    ana.run("git", "fetch", ben.root, "ben:ben")
    write_images(ana.home / "images", "test/dog/ben.png")
    shutil.rmtree(ana.home / "user-cache")

    merge, *rest = commands("Merge branches", BRANCH="ben")
    assert "Merge conflict in dvc.lock" in ana.run(*merge, fails=True).output
    assert follow(ana, rest, torch=False)[2].work("image") == (0, 16)
    assert len(ana.table()) == 8
    assert len(ana.run("git", "show", "--no-patch", "--format=%P").output.split()) == 2


def test_sweeps_share_the_pool(project):
    project.set("datasets.main.images", str(project.home / "images"))
    project.set("prompts.templates", str(project.home / "templates.txt"))
    project.commit()
    plain, temporary, queued, run_all, show = commands("Sweep")
    try:
        assert "rerank@main" in project.run(*plain, "rerank", torch=False).stages
        assert project.run(*temporary, "embed_images").work("image") == (6, 6)
        follow(project, [[*queued, "embed_images"], run_all], torch=False)  # only the pool has both views
    finally:  # the queue's worker lingers
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if process.environ().get("DVC_SITE_CACHE_DIR") == str(project.home / "dvc-site"):
                    process.kill()
    assert project.run("dvc", "queue", "status").output.count("Success") == 2
    runs = [one["revs"][0]["data"] for one in json.loads(project.run(*show, "--json").output)[1]["experiments"]]
    params = [run["params"]["params.yaml"]["data"] for run in runs]
    found = sorted((one["hierarchy"]["top_k"], *one["confidence"]["views"]) for one in params)
    assert found == [(1, "flipped", "rotated"), (2, "flipped"), (2, "rotated"), (3, "flipped", "rotated")]
