"""The real default model, from the Hub."""

import io

import numpy as np
import pyarrow.parquet as pq
import pytest
from PIL import Image

from coldshot import ColdshotError, Encoder
from coldshot.config.params import load_params
from coldshot.encoders.checkpoint import PINNED, Checkpoint
from projects import Project
from samples import CHECKOUT, write_images
from tiny_models import Plain

DEMO = CHECKOUT / "demo/fashion-mnist.parquet"
NAME = load_params(CHECKOUT / "params.yaml").model.name


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("COLDSHOT_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        try:
            return Checkpoint.resolve(NAME).folder()
        except ColdshotError as error:
            if "could not be fetched" not in str(error):
                raise
            pytest.skip(str(error))


@pytest.fixture(autouse=True)
def _one_self_check(tmp_path_factory, monkeypatch, _own_cache):
    monkeypatch.setenv("COLDSHOT_CACHE_DIR", str(tmp_path_factory.getbasetemp() / "default model"))


def test_it_is_pinned(folder):
    assert folder.name == PINNED[NAME]


def test_exact_matches_transformers_and_fast_is_near(folder, tmp_path):
    paths = write_images(tmp_path, "wide.png", size=(301, 224))
    Image.open(io.BytesIO(pq.read_table(DEMO)["image"][0]["bytes"].as_py())).save(tmp_path / "grey.png")
    paths.append(tmp_path / "grey.png")
    texts = ["cat", "A photo of a Golden Retriever."]
    exact, fast = (
        np.concatenate([encoder.embed_images(paths), encoder.embed_texts(texts)])
        for encoder in (Encoder(NAME, precision) for precision in ("exact", "fast"))
    )
    plain = Plain(folder)
    expected = [plain.image(plain.pixels(Image.open(path).convert("RGB"))) for path in paths]
    expected += [plain.text(plain.tokens(text.lower())) for text in texts]
    np.testing.assert_allclose(exact, expected, atol=1e-4, rtol=0)
    assert ((fast * exact).sum(1) / np.linalg.norm(fast, axis=1) / np.linalg.norm(exact, axis=1)).min() > 0.998


def test_it_labels_real_images_through_dvc(folder, tmp_path):
    demo = pq.read_table(DEMO)
    rows = demo.select(["label", "split"]).to_pylist()
    kept = [[n for n, row in enumerate(rows) if row == {"label": k, "split": "test"}][:2] for k in ("bag", "trouser")]
    pq.write_table(demo.take(np.ravel(kept)), tmp_path / "few.parquet")
    project = Project(tmp_path)
    project.init("--images", "few.parquet", "--templates", "small")
    project.repro()
    assert [row["prediction"] for row in project.table()] == ["bag", "bag", "trouser", "trouser"]
    assert project.metrics()["methods"]["templates"]["top1"] == 100
