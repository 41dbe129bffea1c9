"""Vectors from the first decoder stay in use, but for images whose pixels have changed."""

import hashlib

import numpy as np
import pytest
from PIL import Image

from coldshot.encoders.checkpoint import Checkpoint
from coldshot.encoders.pooled import PooledModel
from coldshot.hashing import hash_bytes
from coldshot.sources.source import AbsentError
from coldshot.store.block import Block, Logits, Shelf
from coldshot.store.inspections import Inspection
from coldshot.store.pool.pool import Pool
from samples import encoded, half_a_jpeg, picture
from special_pictures import SRGB, white_logo

FILES = {
    "photo": encoded(picture(0), "JPEG", icc_profile=SRGB),
    "logo": encoded(white_logo()),
    "blank": encoded(Image.new("RGB", (9, 9), "white")),
    "endless": encoded(picture(1, (96, 96)), "JPEG", progressive=True)[:-2],
    "half": half_a_jpeg(),
}
HASH = {name: hash_bytes(data) for name, data in FILES.items()}
NAME = {sha256: name for name, sha256 in HASH.items()}
SKIPPED_BEFORE = {HASH[name]: Inspection(problem="truncated") for name in ("endless", "half")}
OLD = 7.0  # every number of a vector from the first decoder


@pytest.fixture
def checkpoint(tiny_model):
    return Checkpoint.resolve(str(tiny_model("clip")))


@pytest.fixture
def _old_pool(checkpoint):
    """With keys as docs/formats.md gives them."""
    shelf = Shelf(checkpoint.identity, "exact", "images")
    parts = [[*shelf, "decoder 1", v, HASH[n]] for n in ("photo", "logo", "blank") for v in ("raw", "flipped")]
    keys = [hashlib.sha256("\0".join(one).encode()).digest() for one in parts]
    with Pool().writer(shelf) as add:
        add(Block(keys, np.full((6, 24), OLD, np.float32), np.zeros(6, bool), Logits(20.0, 0.0)))


def run(checkpoint, earlier=SKIPPED_BEFORE, at_hand=True, views=("raw",)):
    """The result, the images that were read, and those that have an old vector."""
    read = set()

    def files(wanted):
        if not at_hand:
            raise AbsentError("The images are not here.")
        read.update(NAME[sha256] for sha256 in wanted)
        return ((sha256, FILES[NAME[sha256]]) for sha256 in wanted)

    done = PooledModel(checkpoint, "exact", Pool(), earlier_inspections=lambda: earlier).images(NAME, views, files)
    kept = [name for name in FILES if HASH[name] not in done.skipped] * len(views)
    return done, read, {name for name, vector in zip(kept, done.block.vectors, strict=True) if vector[0] == OLD}


@pytest.mark.usefixtures("_old_pool")
def test_only_changed_pixels_are_encoded_again_and_files_are_read_once(checkpoint):
    first, read, old = run(checkpoint)
    assert (first.encoded, read, old) == (2, set(FILES), {"photo", "blank"})
    assert (first.blank, set(first.skipped)) == ({HASH["blank"]}, {HASH["half"]})
    for earlier, reads in ((first.inspections, set()), ({}, {"half"})):
        again, read, _ = run(checkpoint, earlier)
        assert (again.encoded, read, again.inspections) == (0, reads, first.inspections)
        np.testing.assert_array_equal(again.block.vectors, first.block.vectors)


@pytest.mark.usefixtures("_old_pool")
def test_without_the_files_the_old_vectors_serve_until_they_come(checkpoint):
    away, _, old = run(checkpoint, at_hand=False)
    assert (away.encoded, old, away.skipped.keys()) == (0, {"photo", "logo", "blank"}, SKIPPED_BEFORE.keys())
    assert run(checkpoint, away.inspections)[2] == {"photo", "blank"}


@pytest.mark.usefixtures("_old_pool")
def test_a_shared_pool_with_only_some_new_vectors_strands_nobody(checkpoint):
    run(checkpoint)
    away, _, old = run(checkpoint, at_hand=False, views=("raw", "flipped"))
    assert (old, away.skipped.keys()) == ({"photo", "logo", "blank"}, SKIPPED_BEFORE.keys())


def test_a_first_run_stores_each_image_under_its_true_key(checkpoint):
    first, _, _ = run(checkpoint, {}, views=("raw", "flipped"))
    again, read, _ = run(checkpoint, first.inspections, at_hand=False, views=("raw", "flipped"))
    assert (first.encoded, again.encoded, read, again.block.keys) == (8, 0, set(), first.block.keys)
    assert [name for name in FILES if first.inspections[HASH[name]].since == 2] == ["logo"]
