import json
from contextlib import suppress
from random import Random

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from coldshot.encoders import gathering
from coldshot.errors import ColdshotError, DamagedOutputError
from coldshot.store.outputs.tables import read_table, write_table
from coldshot.store.outputs.vectors import VectorStore, write_vectors
from samples import SHELF, block, flip_a_byte, key

ROWS = block(range(50_000))


def write(path):
    write_vectors(path, SHELF, ROWS, {"text": [str(n) for n in range(50_000)]})
    return path


def files(path):
    return {file.relative_to(path): file.read_bytes() for file in path.rglob("*") if file.is_file()}


def replace(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


def test_a_store_gives_back_every_row_from_few_files_with_the_same_bytes_twice(tmp_path):
    store = VectorStore(write(tmp_path / "a"))
    np.testing.assert_array_equal(np.concatenate([part.vectors for part in store.blocks()]), ROWS.vectors)
    assert [key for part in store.blocks() for key in part.keys] == ROWS.keys
    assert (store.shelf, store.logits) == (SHELF, ROWS.logits)
    assert len(files(tmp_path / "a")) < 20
    assert files(tmp_path / "a") == files(write(tmp_path / "b"))


@pytest.mark.parametrize("name", ["vectors.zarr/c/3/0", "vectors.zarr/zarr.json", "index.parquet"])
@pytest.mark.parametrize(
    "damage",
    [lambda f: f.unlink(), lambda f: f.write_bytes(b""), lambda f: f.write_bytes(f.read_bytes()[:-30]), flip_a_byte],
    ids=["deleted", "emptied", "cut", "altered"],
)
def test_damage_is_never_read_as_numbers(tmp_path, name, damage):
    damage(write(tmp_path) / name)
    with pytest.raises(DamagedOutputError):
        VectorStore(tmp_path).read()


def test_an_altered_logit_scale_is_damage(tmp_path):
    replace(write(tmp_path) / "vectors.zarr/zarr.json", "100.0", "900.0")
    with pytest.raises(DamagedOutputError, match="checksum"):
        VectorStore(tmp_path)


def test_a_newer_format_is_refused_by_name_and_is_not_damage(tmp_path):
    file = write(tmp_path) / "vectors.zarr/zarr.json"
    metadata = json.loads(file.read_text())
    metadata["attributes"]["coldshot"]["version"] = 99
    file.write_text(json.dumps(metadata))
    pq.write_table(pa.table({"a": [1]}, metadata={"coldshot.version": "99"}), tmp_path / "table.parquet")
    for read in (lambda: VectorStore(tmp_path), lambda: read_table(tmp_path / "table.parquet")):
        with pytest.raises(ColdshotError, match="has format version 99") as caught:
            read()
        assert not isinstance(caught.value, DamagedOutputError)


def test_a_table_is_checked(tmp_path):
    table = pa.table({"a": np.random.default_rng(0).random(2000)})
    write_table(path := tmp_path / "table.parquet", table)
    assert read_table(path).equals(table)
    flip_a_byte(path)
    with pytest.raises(DamagedOutputError):
        read_table(path)


@settings(max_examples=400)
@given(
    st.sampled_from(["vectors.zarr/c/0/0", "vectors.zarr/zarr.json", "index.parquet", "table"]),
    st.integers(),
    st.integers(0, 7),
)
def test_no_flipped_bit_changes_what_is_read(tmp_path, name, seed, bit):
    rows, table = block(range(5), 18), pa.table({"name": ["cat", "dog"], "score": [0.5, 2.0]})
    if not (tmp_path / "table").exists():
        write_vectors(tmp_path, SHELF, rows, {"text": [*"abcde"]})
        write_table(tmp_path / "table", table)
    data = bytearray(whole := (tmp_path / name).read_bytes())
    data[Random(seed).randrange(len(data))] ^= 1 << bit
    (tmp_path / name).write_bytes(data)
    with suppress(ColdshotError):
        assert read_table(tmp_path / "table").equals(table)
        np.testing.assert_array_equal(VectorStore(tmp_path).read(), rows.vectors)
    (tmp_path / name).write_bytes(whole)


@given(st.lists(st.sets(st.integers(0, 30), min_size=1)), st.booleans())
def test_gathered_rows_keep_their_order_whichever_arrive(tmp_path, monkeypatch, arrivals, on_disk):
    monkeypatch.setattr(gathering, "ROWS_AT_ONCE", 7)
    rows = gathering.Gathering(map(key, range(31)), tmp_path if on_disk else None)
    for numbers in arrivals:
        if fresh := [number for number in numbers if key(number) in rows.missing]:
            rows.add(block(fresh))
    found, expected = rows.finish(), block(sorted(set().union(*arrivals)))
    assert (found.keys, found.cut.tolist()) == (expected.keys, expected.cut.tolist())
    assert found.vectors.tolist() == found.span(0, 99).tolist() == expected.vectors.tolist()
