"""Writing made-up vectors to a pool, and checking what comes back."""

import numpy as np

from samples import SHELF, block, key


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
