from itertools import islice
from types import SimpleNamespace

from hypothesis import given
from hypothesis import strategies as st

from coldshot.encoders.ray.chunks import CHUNK_BYTES, Chunks


@given(st.lists(st.sampled_from([1, CHUNK_BYTES // 3, 2 * CHUNK_BYTES]), max_size=40), st.integers(0, 3))
def test_rounds_of_chunks_hold_all_the_work_and_few_bytes(sizes, absent):
    work = [SimpleNamespace(number=number, size=size) for number, size in enumerate(sizes)]
    chunks, cut = Chunks(iter(work), len(work) + absent), []
    while chunks.left:
        cut += islice(chunks.of(8), chunks.expected(8))
    assert [item for chunk in cut for item in chunk] == work
    assert all(len(chunk) <= 8 and sum(item.size for item in chunk[:-1]) < CHUNK_BYTES for chunk in cut)
