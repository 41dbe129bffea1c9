"""Files that released versions wrote, which must open for ever. Add to tests/formats/, and never change it."""

import json
import re
import shutil

import numpy as np
import pytest

from coldshot.classifier.adapters.files import read_runs
from coldshot.classifier.shots import Run
from coldshot.encoders.backends.text_rules import TextRule
from coldshot.encoders.checkpoint import Checkpoint
from coldshot.encoders.pooled import PooledModel
from coldshot.store.outputs.tables import read_table
from coldshot.store.outputs.vectors import VectorStore
from coldshot.store.pool.maintenance import Contents
from coldshot.store.pool.pool import Pool
from coldshot.store.pool.replies import Replies
from manual import DOCS
from pools import held, numbers_in, publish
from samples import CHECKOUT, SHELF, block, flip_a_byte, key

FORMATS = CHECKOUT / "tests/formats"


def copy_of_pool(version, folder):
    return Pool(str(shutil.copytree(FORMATS / version / "pool", folder / "pool")))


def looked_up(pool, numbers):
    """As a run finds them."""
    model = PooledModel(Checkpoint("m", None, None, {}, TextRule(False, False)), "exact", pool)
    return numbers_in([model._look_up(SHELF, [*map(key, numbers)]).finish()])


@pytest.mark.parametrize("version", ["v1", "v2"])
def test_a_pool_opens_whole_takes_new_rows_and_compacts(version, tmp_path):
    pool = copy_of_pool(version, tmp_path)
    assert [one.vectors for one in Contents(pool).holdings()] == [12]
    assert held(pool, range(20)) == list(range(10))
    assert not list(tmp_path.rglob("*.parquet"))
    publish(pool, [10])
    assert Contents(pool).verify() == []
    Contents(pool).compact()
    assert held(pool, range(20)) == list(range(11))
    assert [(one.path[:2], one.rows) for one in pool.segments(SHELF)] == [("v2", 11)]


def test_an_old_pool_opens_in_a_bucket(bucket):
    import s3fs

    s3fs.S3FileSystem().put(str(FORMATS / "v1/pool/v1"), f"{bucket.url}/v1", recursive=True)
    assert looked_up(Pool(bucket.url), [1, 8, 30]) == held(Pool(bucket.url), [1, 8, 30]) == [1, 8]


def test_a_damaged_old_segment_is_named_and_never_read(tmp_path, capsys):
    pool = copy_of_pool("v1", tmp_path)
    flip_a_byte(file := min(tmp_path.rglob("*.parquet")))
    assert len(looked_up(pool, range(10))) == 6
    assert file.name in capsys.readouterr().err


def test_an_old_pool_that_cannot_be_written_still_serves(tmp_path):
    pool = copy_of_pool("v1", tmp_path)
    (tmp_path / "pool/v2").mkdir()
    (tmp_path / "pool/v2/model").symlink_to("nowhere")
    assert looked_up(pool, [1, 8]) == looked_up(pool, [1, 8]) == [1, 8]


def test_keys_stay_the_same(tmp_path):
    model = PooledModel(Checkpoint("m", None, None, {"config.json": "0"}, TextRule(False, False)), "fast", Pool())
    assert model.text_key("cat").hex() == "c9ad30fabd07815557324f4fcb103ff8591d86833ee1bf5e98157678d29a1ceb"
    assert model.image_key("0" * 64, "raw").hex() == "414e75155fb9963b4375f2c5e3737d19ad9e451efbe4e7f0503af08d7c87f78b"


def test_replies_open(tmp_path):
    [reply] = Replies(copy_of_pool("v1", tmp_path)).read("topic").values()
    assert reply == ("topic", "ab" * 32, {"colour": "It is grey."})
    rows = read_table(FORMATS / "v1/replies/replies.parquet").to_pylist()
    assert rows == [reply._asdict() | {"content": json.dumps(reply.content)}]


def test_a_store_opens():
    store = VectorStore(FORMATS / "v1/image_vectors")
    assert (numbers_in(store.blocks()), store.shelf) == (list(range(10)), SHELF)
    assert read_table(FORMATS / "v1/image_vectors/skipped.parquet")["reason"].to_pylist() == ["the file is empty"]


def test_a_table_with_a_checksum_of_the_whole_opens():
    assert read_table(FORMATS / "v1/sealed.parquet").to_pydict() == {"a": [1, 2]}


def test_an_adapter_opens():
    [(run, fitted)] = read_runs(FORMATS / "v1/adapters")
    assert (run, fitted.beta) == (Run("clip_adapter", "all", 1, 0), 0.2)
    np.testing.assert_array_equal(fitted.weights["classes"], np.eye(2, 4))


def test_the_documented_code_opens_a_store_without_coldshot(tmp_path, monkeypatch):
    shutil.copytree(FORMATS / "v1/image_vectors", tmp_path / "cache/demo/image_vectors")
    monkeypatch.chdir(tmp_path)
    exec(re.search(r"```python\n(.*?)```", (DOCS / "formats.md").read_text(), re.DOTALL)[1], names := {})
    np.testing.assert_array_equal(names["vectors"], block(range(10)).vectors)
    assert names["index"].column_names == ["key", "sha256", "view", "cut"]
