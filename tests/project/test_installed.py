"""coldshot as pip installs it, in a new venv that borrows this one's libraries and sees nothing of the checkout."""

import ast
import os
import re
import shutil
import sys
import sysconfig
import tomllib
import venv
import zipfile
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest

from projects import Project
from samples import CHECKOUT, write_images

# Only on a GPU, where torch brings it.
UNDECLARED = {"triton"}


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The files that a commit would hold, in a repository of their own."""
    copy = Project(tmp_path_factory.mktemp("source"))
    listed = copy.run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=CHECKOUT).output
    for file in filter(lambda file: (CHECKOUT / file).is_file(), listed.split("\0")):
        (copy.root / file).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(CHECKOUT / file, copy.root / file)
    copy.run("git", "init")
    copy.commit()
    return copy


@pytest.fixture(scope="module")
def wheel(repository):
    repository.run(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", repository.home / "dist")
    [wheel] = (repository.home / "dist").iterdir()
    return wheel


class Installed(Project):
    """A user whose commands all come from their own venv."""

    def __init__(self, home, requirement):
        super().__init__(home)
        self.venv = home / "venv"
        venv.create(self.venv, symlinks=os.name != "nt")
        paths = sysconfig.get_paths("venv", {"base": self.venv, "platbase": self.venv})
        self.scripts = Path(paths["scripts"])
        # Python runs no .pth file in a folder that another names, so an editable coldshot there stays out of sight.
        Path(paths["purelib"], "libraries.pth").write_text(f"{sysconfig.get_path('purelib')}\n")
        offline = ["--no-deps", "--no-index", "--no-build-isolation", "--ignore-installed", "--no-cache-dir"]
        self.run("python", "-m", "pip", "install", "--disable-pip-version-check", *offline, requirement, cwd=home)

    def run(self, program, *arguments, **options):
        path = os.pathsep.join([str(self.scripts), os.environ["PATH"]])
        command = ["python", "-m", "dvc"] if program == "dvc" else [program]
        command[0] = shutil.which(command[0], path=self.scripts) or f"{command[0]} is not in the venv"
        return super().run(*command, *arguments, PATH=path, PYTHONPATH="", **options)


@pytest.mark.parametrize(("origin", "labels"), [("wheel", ["cat", "dog"]), ("git", ["cat", "owl"])])
def test_an_installed_coldshot_makes_and_runs_a_project(origin, labels, wheel, repository, tmp_path, tiny_model):
    user = Installed(tmp_path, wheel if origin == "wheel" else f"git+{repository.root.as_uri()}")
    code = "import coldshot, sys; print(coldshot.__file__, *sys.path, sep='\\n')"
    package, *path = map(Path, user.run("python", "-c", code, cwd=tmp_path).output.splitlines())
    assert package.is_relative_to(user.venv)
    assert [folder for folder in path if (folder / "coldshot/__init__.py").exists()] == [package.parents[1]]

    write_images(tmp_path / "images", *(f"{label}/{n}.png" for label in labels for n in range(3)))
    user.init("--images", "images", "--holdout", 1, "--templates", "small", "--model", tiny_model("siglip2"))
    for file in [CHECKOUT / "dvc.yaml", *CHECKOUT.glob("plots/*")]:
        assert (user.root / file.relative_to(CHECKOUT)).read_bytes() == file.read_bytes()
    user.set("model.precision", "exact")
    user.set("fewshot.shots", [16] if origin == "wheel" else [])  # more than there are images
    user.set("fewshot.seeds", [0])
    user.set("fewshot.steps", 1)
    user.repro()
    assert sorted(row["label"] for row in user.table()) == sorted(labels * 2)
    assert ("clip_adapter" in user.metrics()["methods"]) == (origin == "wheel")
    assert "data:image/webp" in (user.root / "results/main/report.html").read_text()
    flags = ["--model", tiny_model("siglip2"), "--precision", "exact", "--templates", "small"]
    assert "cat/2.png," in user.run("coldshot", "classify", "images", *flags, cwd=tmp_path).output


def test_the_wheel_has_one_top_level_name_and_every_file_of_the_package(wheel, repository):
    with zipfile.ZipFile(wheel) as archive:
        names = {name for name in archive.namelist() if ".dist-info" not in name}
    assert {name.split("/")[0] for name in names} == {"coldshot"}
    source = repository.root / "pipeline"
    assert {file.relative_to(source).as_posix() for file in source.rglob("*") if file.is_file()} < names


def test_every_import_is_a_declared_dependency():
    def normal(requirement):
        return re.sub(r"[-_.]+", "-", re.match(r"[\w.-]+", requirement)[0]).lower()

    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]
    extras = [name for extra in ("s3", "ray") for name in project["optional-dependencies"][extra]]
    declared = set(map(normal, project["dependencies"] + extras))
    imported = set()
    for file in [*CHECKOUT.glob("pipeline/**/*.py"), *CHECKOUT.glob("stages/*.py")]:
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                names = [node.module] if isinstance(node, ast.ImportFrom) else [alias.name for alias in node.names]
                imported |= {name.split(".")[0] for name in names}
    providers = packages_distributions()
    others = imported - sys.stdlib_module_names - UNDECLARED - {"coldshot"}
    assert {"torch", "PIL"} < others
    assert [name for name in sorted(others) if not declared & set(map(normal, providers.get(name, [name])))] == []
