from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from coldshot.threads import BYTES_IN_FLIGHT, in_order, shared


@pytest.mark.parametrize(("size", "ahead"), [(0, 8), (BYTES_IN_FLIGHT // 3 + 1, 3), (9 * BYTES_IN_FLIGHT, 1)])
def test_reading_runs_ahead_by_count_and_by_bytes(size, ahead):
    read = []
    items = (read.append(number) or number for number in range(20))
    with ThreadPoolExecutor(4) as threads:
        leads = {done: len(read) - done for done in in_order(threads, int, items, 8, lambda _: size)}
    assert (list(leads), max(leads.values())) == (list(range(20)), ahead)


def test_a_shared_change_lasts_until_its_last_user_leaves():
    log = []

    @shared
    @contextmanager
    def change():
        log.append("made")
        yield
        log.append("undone")

    first, second = change(), change()
    first.__enter__()
    with second:
        first.__exit__(None, None, None)
        assert log == ["made"]
    assert log == ["made", "undone"]
