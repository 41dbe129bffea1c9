"""The steps between int8 products, each fused into one pass by Numba, which needs no compiler on the machine.

A row becomes int8 with a scale of its own, so no vector depends on its batch. A few large entries would cost the
others their precision, so rows are first mixed by an orthogonal map. Weights get the same map, which leaves each
product as it was.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Bytes = NDArray[np.uint8]

ZERO = 128  # the byte that stands for 0
GROWTH = 64
F = np.float32

kernel = njit(cache=True, nogil=True, fastmath=True, error_model="numpy")


@kernel
def _butterflies(source: Floats, target: Floats) -> None:
    """A Hadamard step of size 4, times 2. Each such step has the same long loop, which is what vectorises."""
    quarter = len(source) // 4
    first, second, third, fourth = source, source[quarter:], source[2 * quarter :], source[3 * quarter :]
    for i in range(quarter):
        a, b = first[i] + second[i], first[i] - second[i]
        c, d = third[i] + fourth[i], third[i] - fourth[i]
        target[4 * i], target[4 * i + 1], target[4 * i + 2], target[4 * i + 3] = a + c, b + d, a - c, b - d


@kernel
def _mix(row: Floats, spare: Floats) -> None:
    """Spread each entry over up to 4,096, and make the row `GROWTH` times as long."""
    for _ in range(3):
        _butterflies(row, spare)
        _butterflies(spare, row)


@kernel
def mix(rows: Floats) -> None:
    spare = np.empty(rows.shape[1], F)
    for at in range(len(rows)):
        row = rows[at]
        _mix(row, spare)
        for i in range(len(row)):
            row[i] /= F(GROWTH)


@kernel
def round_block(columns: Floats, wanted: Floats, shares: Floats, levels: NDArray[np.int8], errors: Floats) -> None:
    """Round each of `wanted`, plus its `shares` of the `errors` so far, which are measured from `columns`."""
    for at in range(len(columns)):
        target = wanted[at]
        for earlier in range(at):
            share, error = shares[at, earlier], errors[earlier]
            for i in range(len(target)):
                target[i] += share * error[i]
        for i in range(len(target)):
            level = min(max(np.rint(target[i]), F(-127)), F(127))
            levels[at, i], errors[at, i] = level, columns[at, i] - level


@kernel
def _pack(row: Floats, spare: Floats, packed: Bytes) -> np.float32:
    """Mix a row, round it into `packed`, and return its scale. Both buffers are spoilt."""
    _mix(row, spare)
    # Without their signs, floats are ordered as their bits are, and a maximum of integers vectorises.
    bits, most = row.view(np.int32), np.int32(0)
    for i in range(len(row)):
        most = max(most, np.int32(bits[i] & np.int32(0x7FFFFFFF)))
    bits = spare.view(np.int32)
    bits[0] = most
    step = max(spare[0], F(1e-30)) / F(127)
    inverse = F(1) / step
    for i in range(len(row)):
        packed[i] = np.int32(row[i] * inverse + F(ZERO + 0.5))
    return step / F(GROWTH)


@kernel
def pack(rows: Floats, gain: Floats, packed: Bytes, scales: Floats) -> None:
    """Of `rows * gain`."""
    row, spare = np.empty(len(gain), F), np.empty(len(gain), F)
    for at in range(len(rows)):
        source = rows[at]
        for i in range(len(row)):
            row[i] = source[i] * gain[i]
        scales[at] = _pack(row, spare, packed[at])


@kernel
def pack_normalised(rows: Floats, weight: Floats, bias: Floats, epsilon: float, packed: Bytes, scales: Floats) -> None:
    """Of a LayerNorm."""
    row, spare, width = np.empty(len(bias), F), np.empty(len(bias), F), F(len(bias))
    for at in range(len(rows)):
        source, total, squares = rows[at], F(0), F(0)
        for i in range(len(row)):
            total += source[i]
        mean = total / width
        for i in range(len(row)):
            squares += (source[i] - mean) * (source[i] - mean)
        inverse = F(1) / np.sqrt(squares / width + F(epsilon))
        for i in range(len(row)):
            row[i] = (source[i] - mean) * inverse * weight[i] + bias[i]
        scales[at] = _pack(row, spare, packed[at])


@kernel
def pack_activated(
    products: Floats, bias: Floats, linear: float, cubic: float, gain: Floats, packed: Bytes, scales: Floats
) -> None:
    """Of `activation(products * scales + bias) * gain`. The new scales replace the old."""
    row, spare, a, b = np.empty(len(gain), F), np.empty(len(gain), F), F(-linear / 32), F(-cubic / 32)
    for at in range(len(products)):
        source, scale = products[at], scales[at]
        for i in range(len(row)):
            x = source[i] * scale + bias[i]
            # exp(32 t), by a short series and five squarings: the library's exp does not vectorise.
            t = x * (a + b * x * x)
            t = F(1) if t > F(1) else t
            t = F(-1) if t < F(-1) else t
            e = F(1) + t * (F(1) + t * (F(1 / 2) + t * (F(1 / 6) + t * F(1 / 24))))
            e = e * e
            e = e * e
            e = e * e
            e = e * e
            row[i] = x * gain[i] / (F(1) + e * e)
        scales[at] = _pack(row, spare, packed[at])


@kernel
def add_products(rows: Floats, products: Floats, scales: Floats, bias: Floats) -> None:
    for at in range(len(rows)):
        target, source, scale = rows[at], products[at], scales[at]
        for i in range(len(bias)):
            target[i] += source[i] * scale + bias[i]
