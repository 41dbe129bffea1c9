import re

import pytest

from coldshot.config.params import default_params, load_params
from coldshot.userfiles.class_file import read_class_file
from projects import Project
from sample_sources import png, write_tar
from samples import CHECKOUT, write_images


@pytest.fixture
def user(tmp_path):
    write_images(tmp_path / "my images", "cat/a.png", "dog/b.png")
    (tmp_path / "classes.txt").write_text("cat\ndog\n")
    (tmp_path / "cats.txt").write_text("cat\n")
    (tmp_path / "prompts.json").write_text('{"pets": ["a pet {c}"], "cars": ["a {c} car"]}')
    return Project(tmp_path)


def assert_runs_the_checkouts_pipeline(root):
    for file in [CHECKOUT / "dvc.yaml", CHECKOUT / "plots/by_score.json"]:
        assert (root / file.relative_to(CHECKOUT)).read_bytes() == file.read_bytes()
    assert not list(root.rglob("*.py"))


def test_a_project_has_the_pipeline_absolute_paths_and_a_first_commit(user):
    flags = ("--classes", "classes.txt", "--templates", "prompts.json#pets", "--name", "no")
    assert "the folders: 2 classes, 'cat', 'dog'" in user.init("--images", "my images", *flags).output
    assert_runs_the_checkouts_pipeline(user.root)
    params = load_params(user.root / "params.yaml")
    assert list(params.datasets) == ["no"]
    assert params.datasets["no"].images == str(user.home / "my images")
    assert params.datasets["no"].classes == str(user.home / "classes.txt")
    assert params.prompts.templates == f"{user.home / 'prompts.json'}#pets"
    assert params.model == default_params().model
    assert re.findall(r"(?m)^\w+", (user.root / "params.yaml").read_text())[:3] == ["datasets", "model", "predict"]

    def comments(root):
        return [line.strip() for line in (root / "params.yaml").read_text().splitlines() if line.strip()[:1] == "#"]

    assert comments(user.root) == comments(CHECKOUT)
    assert user.run("git", "status", "--porcelain").output == ""
    for setting in ("core.analytics", "core.check_update"):
        assert user.run("dvc", "config", setting).output.strip() == "false"


def test_names_given_in_place_of_a_file_go_into_the_project(user):
    assert "'dog' are not in" in user.init("--images", "my images", "--classes", "cat,owl", fails=True).output
    user.init("--images", "my images", "--classes", "cat,dog,barn owl")
    listed = read_class_file(user.root / load_params(user.root / "params.yaml").datasets["main"].classes)
    assert [one["name"] for one in listed] == ["cat", "dog", "barn owl"]
    assert user.run("git", "status", "--porcelain").output == ""


def test_an_existing_repository_keeps_its_files_and_its_history(user):
    user.run("git", "init", "project", cwd=user.home)
    (user.root / ".gitignore").write_text("secret")
    user.init("--images", "my images")
    assert {"secret", "/cache/"} <= set((user.root / ".gitignore").read_text().splitlines())
    user.run("git", "rev-parse", "HEAD", fails=True)

    user.set("confidence.threshold", 0.9)
    assert "already has" in user.init("--images", "my images", fails=True).output
    assert load_params(user.root / "params.yaml").confidence.threshold == 0.9


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--images", "nowhere"], "nowhere, which does not exist"),
        (["--images", "classes.txt"], "is none of these: an image, a folder"),
        (["--images", "my images/*.tar"], "The images are not at"),
        (["--images", "my images", "--model", "http://token@127.0.0.1:1/a"], "error: `model` is a URL"),
        (["--images", "my images", "--templates", "classes.txt"], "has no place for the class name"),
        (["--images", "my images", "--templates", "smal"], "may also be auto or general or small"),
        (["--images", "my images", "--name", "a; echo b"], "must start with a letter"),
        (["--images", "my images", "--classes", "imagnet"], "may also be imagenet or"),
        (["--images", "my images", "--hierarchy", "classes.txt"], "needs a header with the column `class`"),
        (["--images", "my images", "--classes", "cats.txt"], "The labels 'dog' are not in the class file"),
        (["--images", "my images", "--folders", "any/class"], "no image lies deep enough"),
        (["--images", "my images", "--split", "val"], "It has no splits"),
        (["--images", "."], "inside the images' folder"),
    ],
)
def test_a_mistake_is_named_and_leaves_nothing(user, flags, message):
    assert message in user.init(*flags, fails=True).output
    assert not user.root.exists()


@pytest.mark.parametrize("images", ["table.csv", "shards/a-{0..1}.tar", "s*/*.tar", "shards", "my images/cat/a.png"])
def test_each_kind_of_source_is_stored_as_an_absolute_path(user, images):
    (user.home / "table.csv").write_text("path\nmy images/cat/a.png")
    for number in "01":
        write_tar(user.home / f"shards/a-{number}.tar", {"a.png": png(number)})
    user.init("--images", images, "--holdout", 2)
    dataset = load_params(user.root / "params.yaml").datasets["main"]
    assert (dataset.images, dataset.holdout) == (str(user.home / images), 2)


@pytest.mark.parametrize("file", ["results/summary.csv", "results/other/notes.txt", "cache/a", "cache"])
def test_a_folder_whose_files_a_run_would_delete_or_hide_is_refused(user, file):
    (user.root / file).parent.mkdir(parents=True)
    (user.root / file).write_text("mine")
    assert "already has" in user.init("--images", "my images", fails=True).output
    assert [path for path in user.root.rglob("*") if path.is_file()] == [user.root / file]
