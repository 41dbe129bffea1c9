"""A stage that needs the images, the model or a paid service reruns only when its VERSION is raised.

So each version is held here to what it makes of fixed inputs. If a change alters a digest, raise the stage's VERSION
and record the new pair. The vectors themselves are held to transformers by the encoders' tests, and the versions of
the decoder and of the recipe, which are part of their keys, are part of the digests.
"""

import io
import shutil

import pyarrow.parquet as pq
import pytest
from PIL import Image

from coldshot.encoders.checkpoint import RECIPE_VERSION
from coldshot.hashing import hash_json
from coldshot.project.fingerprints.code import code_fingerprint
from coldshot.project.release import stage_files
from coldshot.sources.pixels.version import DECODER_VERSION
from llm_server import LlmServer

RECORDED = {
    "manifest": (1, "a17b19663d2e"),
    "describe": (1, "3d355b3f9b40"),
    "embed_prompts": (1, "17cd9fe721ef"),
    "embed_wordnet": (1, "928f0a8509b3"),
    "embed_descriptions": (1, "8706ce98b31e"),
    "embed_images": (1, "ba02296699c8"),
    "embed_views": (1, "ed5e2ba2fbf2"),
    "embed_train": (1, "42a1688aa5f8"),
}
TABLES = {
    "manifest": ["manifest", "labels"],
    "describe": ["sentences"],
    "embed_prompts": ["prompt_vectors/index"],
    "embed_wordnet": ["wordnet_vectors/index", "wordnet_vectors/phrases"],
    "embed_descriptions": ["description_vectors/index"],
    "embed_images": [
        "image_vectors/index",
        "image_vectors/skipped",
        "image_vectors/inspections",
        "thumbnails/thumbnails",
    ],
    "embed_views": ["view_vectors/index", "view_vectors/shots"],
    "embed_train": ["train_vectors/index", "train_vectors/shots"],
}


@pytest.fixture(scope="module")
def made(first_run, tmp_path_factory):
    """The images are in a format without compression, whose bytes no library's version changes."""
    project = first_run[0].copy_to(tmp_path_factory.mktemp("home"))
    shutil.rmtree(project.home / "images")
    for number, folder in enumerate(["train/cat", "train/dog", "train/dog", "test/cat", "test/Owl_2", "val/dog"] * 2):
        (file := project.home / f"images/{folder}/{number}.ppm").parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(b"P6 200 2 255 " + bytes((number + place) % 256 for place in range(1200)))
    (project.home / "images/test/cat/empty.jpg").touch()
    (project.home / "described.yaml").write_text("cat: [whiskers]")
    with LlmServer() as server:
        edits = {"describe.enabled": True, "describe.endpoint": server.url, "describe.attributes": ["size"]}
        edits |= {"datasets.main.descriptions": "../described.yaml", "fewshot.shots": [2], "fewshot.max_shots": 2}
        for key, value in edits.items():
            project.set(key, value)
        project.repro(*RECORDED)
        server.shutdown()
    return project.root / "cache/main"


def portable(row):
    """A key holds the model's hash, and a thumbnail is as its encoder's version makes it."""
    size = {"picture": row["picture"] and Image.open(io.BytesIO(row["picture"])).size} if "picture" in row else {}
    return {column: repr(value) for column, value in (row | size).items() if column != "key"}


def test_every_versioned_stage_is_held_to_its_behaviour():
    assert {name for name, file in stage_files().items() if "version" in code_fingerprint(file)} == RECORDED.keys()


@pytest.mark.parametrize("stage", RECORDED)
def test_a_version_stands_for_one_behaviour(made, stage):
    tables = [[*map(portable, pq.read_table(made / f"{name}.parquet").to_pylist())] for name in TABLES[stage]]
    assert all(tables)
    versions = [RECIPE_VERSION] * stage.startswith("embed") + [DECODER_VERSION] * stage.endswith(
        ("images", "views", "train")
    )
    assert (code_fingerprint(stage_files()[stage])["version"], hash_json([versions, tables])[:12]) == RECORDED[stage]
