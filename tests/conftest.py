import os
import shutil
import signal
import tempfile
from functools import cache
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import warm
from browsers import ODD
from llm_server import LlmServer
from projects import Project
from samples import half_a_jpeg, write_images

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=50,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.load_profile("seeded")

for variable in [name for name in os.environ if name.startswith(("COLDSHOT_", "OPENAI_"))]:
    del os.environ[variable]
os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"  # the tests run side by side
# A shell's background job ignores Ctrl-C, and so would the stages that the tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session", autouse=True)
def _warm_commands():
    if not hasattr(os, "fork"):
        yield
        return
    with tempfile.TemporaryDirectory() as folder, warm.start(Path(folder)):  # a socket's path must be short
        Project.commands.insert(0, folder)
        yield


@pytest.fixture(autouse=True)
def _own_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("COLDSHOT_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))


@pytest.fixture(scope="session")
def tiny_model(tmp_path_factory):
    """A function from a family, a seed and a width to a checkpoint's folder, which no test may change."""
    from tiny_models import save_tiny_model

    return cache(lambda family, seed=0, width=None: save_tiny_model(tmp_path_factory.mktemp("m"), family, seed, width))


@pytest.fixture(scope="session")
def first_run(tmp_path_factory, tiny_model):
    """A project after one `dvc repro`: 3 classes, 2 templates, 6 test images, and half a JPEG among them."""
    project = Project(tmp_path_factory.mktemp("home"))
    paths = [f"{split}/{label}/{n}.png" for split in ("train", "test") for label in ("cat", "dog", "owl") for n in "01"]
    write_images(project.home / "images", *paths)
    (project.home / "images/test/cat/00.jpg").write_bytes(half_a_jpeg())
    (project.home / "templates.txt").write_text("a photo of a {}.\nthe {c} outdoors\n")
    project.init("--images", "images", "--model", tiny_model("siglip2"))
    # Relative, so that a copy of the home has its own.
    project.set("datasets.main.images", "../images")
    project.set("prompts.templates", "../templates.txt")
    project.set("model.precision", "exact")
    project.set("fewshot.shots", [])
    project.set("prompts.contexts", None)
    project.set("predict.method", "templates")
    return project, project.repro()


@pytest.fixture
def project(first_run, tmp_path):
    return first_run[0].copy_to(tmp_path)


@pytest.fixture(scope="session")
def vdt_run(first_run, tmp_path_factory):
    """The same project, with sentences for two of its classes and with adapters."""
    project = first_run[0].copy_to(tmp_path_factory.mktemp("home"))
    (project.home / "descriptions.yaml").write_text(
        "cat: {size: It is small., coat: It has fur.}\ndog: {size: It is big.}"
    )
    (project.home / "images/train/owl/broken.jpg").write_bytes(half_a_jpeg()[:-1])
    project.set("datasets.main.descriptions", "../descriptions.yaml")
    project.set("predict.method", "vdt")
    project.set("vdt.random_words", 1)
    for key, value in {"shots": [1, 2], "seeds": [0, 1], "steps": 3}.items():
        project.set(f"fewshot.{key}", value)
    return project, project.repro()


@pytest.fixture
def vdt_project(vdt_run, tmp_path):
    return vdt_run[0].copy_to(tmp_path)


@pytest.fixture(scope="session")
def folder_run(first_run, tmp_path_factory):
    """A project of 41 unlabelled images, two of them alike, and of four classes. Some names hold markup."""
    project = first_run[0].copy_to(tmp_path_factory.mktemp("home"))
    [first, *_] = write_images(project.home / "flat", f"{ODD}.png", *(f"{n % 3}/{n // 3}.png" for n in range(39)))
    shutil.copyfile(first, project.home / "flat/=copy.png")
    (project.home / "classes.csv").write_text(f"id,name\ncat,cat\ndog,dog\nsnowy/owl,snowy owl\nodd,{ODD}</script>\n")
    project.set("datasets.main", {"images": "../flat", "classes": "../classes.csv", "labelled": False})
    project.set("predict.method", "auto")
    project.set("hierarchy.enabled", False)
    project.repro()
    return project


@pytest.fixture
def folder_project(folder_run, tmp_path):
    return folder_run.copy_to(tmp_path)


@pytest.fixture
def llm():
    with LlmServer() as server:
        yield server
        server.shutdown()
