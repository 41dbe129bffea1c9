import os
import re
import uuid
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from multiprocessing import get_context

import pytest
from hypothesis import given
from hypothesis import strategies as st

from coldshot.errors import ColdshotError
from coldshot.store.block import Block
from coldshot.store.pool import pool as pool_module
from coldshot.store.pool.maintenance import Contents
from coldshot.store.pool.pool import Pool
from pools import held, numbers_in, publish
from samples import SHELF, block, flip_a_byte, key


@given(st.lists(st.sets(st.integers(0, 60), min_size=1), max_size=40), st.sets(st.integers(0, 70)))
def test_a_pool_gives_back_each_wanted_row_that_was_added_once(writes, wanted):
    pool = Pool(f"memory://{uuid.uuid4()}")
    for numbers in writes:
        publish(pool, numbers)
    assert held(pool, wanted) == sorted(wanted & set().union(*writes))
    assert list(pool.read(SHELF._replace(precision="fast"), map(key, wanted))) == []


def test_50000_rows_published_in_small_pieces_are_tens_of_files(tmp_path):
    pool = Pool(str(tmp_path))
    for start in range(0, 50_000, 250):
        publish(pool, range(start, start + 250), 768)
    assert len([file for file in tmp_path.rglob("*") if file.is_file()]) < 30
    assert held(pool, range(50_000), 768) == list(range(50_000))


def test_work_is_published_as_it_goes_and_on_an_interrupt(tmp_path, monkeypatch):
    pool = Pool(str(tmp_path))

    def interrupted():
        with pool.writer(SHELF) as add:
            monkeypatch.setattr(pool_module, "PUBLISH_EVERY_SECONDS", 0)
            add(block([1]))
            monkeypatch.setattr(pool_module, "PUBLISH_EVERY_SECONDS", 3600)
            add(block([2]))
            assert held(pool, [1, 2]) == [1]
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        interrupted()
    assert held(pool, [1, 2]) == [1, 2]


@given(st.floats(0, 1, exclude_max=True), st.booleans(), st.sets(st.integers(0, 9), min_size=1))
def test_damage_anywhere_in_a_segment_is_never_read_and_spares_the_other_rows(tmp_path, capsys, at, cut, wanted):
    pool = Pool(str(folder := tmp_path / str(uuid.uuid4())))
    publish(pool, range(10))
    [segment] = folder.rglob("*.vectors")
    place = int(segment.stat().st_size * at)
    os.truncate(segment, place) if cut else flip_a_byte(segment, at)
    row = (place - 80) // 72
    sound = {number for number in range(10) if (number < row if cut else number != row)}
    assert held(pool, wanted) == sorted(wanted & sound)
    assert held(pool, range(10)) == sorted(sound)
    assert capsys.readouterr().err.count(segment.name) == 1


def test_keys_that_start_alike_are_told_apart(tmp_path):
    pool, far = Pool(str(tmp_path)), 2**64
    publish(pool, [0])
    assert held(pool, [far]) == []
    with pool.writer(SHELF) as add:
        add(replace(block([1]), keys=[key(far)]))
    Contents(pool).compact()
    found = {
        k: v[0] for part in pool.read(SHELF, [key(0), key(far)]) for k, v in zip(part.keys, part.vectors, strict=True)
    }
    assert found == {key(0): 0.125, key(far): 1.125}


@given(st.lists(st.sets(st.integers(0, 60), min_size=1), max_size=12), st.integers(1, 1000))
def test_compaction_keeps_each_row_once(monkeypatch, writes, full):
    monkeypatch.setattr(pool_module, "FULL_SEGMENT_BYTES", full)
    pool, expected = Pool(f"memory://{uuid.uuid4()}"), set().union(*writes)
    for numbers in writes:
        publish(pool, numbers)
    Contents(pool).compact()
    assert held(pool, range(61)) == sorted(expected)
    assert sum(segment.rows for segment in pool.segments(SHELF)) == len(expected)
    assert pool.lacking(SHELF, [*map(key, range(61))]) == {key(number) for number in set(range(61)) - expected}


def test_a_lookup_reads_no_row_that_is_far_from_the_wanted_ones(tmp_path, capsys):
    pool = Pool(str(tmp_path))
    publish(pool, range(100), 768)
    flip_a_byte(next(tmp_path.rglob("*.vectors")))
    assert held(pool, [0, 1, 3, 99], 768) == [0, 1, 3, 99]
    assert capsys.readouterr().err == ""


def test_a_bucket_is_read_in_bulk(bucket):
    pool = Pool(bucket.url)
    for start in range(0, 9000, 3000):
        publish(pool, range(start, start + 3000), 256)
    bucket.requests.clear()
    assert held(pool, range(0, 9000, 7), 256) == list(range(0, 9000, 7))
    assert len(bucket.requests) < 15


def test_a_bucket_that_does_not_exist_is_named_and_not_made(bucket):
    with pytest.raises(ColdshotError, match="s3://mistyped cannot be written"):
        publish(Pool("s3://mistyped"), [1])


@pytest.mark.parametrize("url", ["s3://ana:hun/ter2@team/pool", "nonsense://x/pool?token=hun%2Fter2&a=1"])
def test_a_secret_in_the_url_is_not_shown(bucket, url):
    with pytest.raises(ColdshotError, match=r"\*\*\*") as caught:
        publish(Pool(url), [1])
    assert not re.search("hun|ter2", str(caught.value))


def test_a_reader_finds_rows_that_a_merge_moves_under_it(tmp_path):
    pool = Pool(str(tmp_path))
    for number in range(15):
        publish(pool, [number])
    reader = pool.read(SHELF, map(key, range(15)))
    first = next(reader)
    publish(pool, [15])
    assert len(list(tmp_path.rglob("*.vectors"))) == 1
    assert numbers_in([first, *reader]) == list(range(15))


def write_and_reread(location, start):
    pool = Pool(location)
    for number in range(start, start + 60):
        publish(pool, [number, 1000])
        assert held(pool, range(start, number + 1)) == list(range(start, number + 1))


def test_four_processes_write_and_merge_at_once(tmp_path):
    with ProcessPoolExecutor(4, mp_context=get_context("spawn")) as processes:
        list(processes.map(write_and_reread, [str(tmp_path)] * 4, range(0, 240, 60)))
    assert held(Pool(str(tmp_path)), range(1001)) == [*range(240), 1000]


def test_a_pool_that_cannot_be_used_is_named(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(ColdshotError, match="cannot be written"):
        publish(Pool(str(tmp_path / "file")), [1])
    with pytest.raises(ColdshotError, match="nonsense://x cannot be opened"):
        Pool("nonsense://x")


def test_joining_keeps_each_key_once():
    assert numbers_in([Block.join([block([1, 2]), block([2, 3])])]) == [1, 2, 3]
