import uuid
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from coldshot.errors import ColdshotError
from coldshot.store import pool as pool_module
from coldshot.store.pool import Pool
from coldshot.store.segment import Block
from samples import SHELF, block, flip_a_byte, key


def publish(pool, numbers, width=4):
    with pool.writer(SHELF) as add:
        add(block(numbers, width))


def numbers_in(blocks, width=4):
    """The numbers whose rows came, each checked."""
    numbers = []
    for found in blocks:
        own = [int.from_bytes(key, "little") for key in found.keys]
        expected = block(own, width)
        np.testing.assert_array_equal(found.vectors, expected.vectors)
        assert (found.cut.tolist(), found.logits) == (expected.cut.tolist(), expected.logits)
        numbers += own
    return sorted(numbers)


def held(pool, numbers, width=4):
    return numbers_in(pool.read(SHELF, map(key, numbers)), width)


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


@pytest.mark.parametrize("damage", [lambda f: flip_a_byte(f, 0.8), lambda f: f.write_bytes(f.read_bytes()[:-9])])
def test_a_damaged_segment_is_named_and_never_read(tmp_path, capsys, damage):
    pool = Pool(str(tmp_path))
    publish(pool, range(10), 768)
    [segment] = tmp_path.rglob("*.vectors")
    publish(pool, [10], 768)
    damage(segment)
    assert held(pool, range(11), 768) == [10]
    assert segment.name in capsys.readouterr().err
    publish(pool, range(10), 768)
    assert held(pool, range(11), 768) == list(range(11))
    assert capsys.readouterr().err == ""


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
