"""Samples of more than 8 bits, to bytes. A picture that uses little of its type's range is stretched."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

# What rasters hold for "no measurement", often without declaring it. The ends of the float types serve so too.
NODATA_VALUES = (-9999, -32767, -32768, -99999)
NODATA_FROM = 1e30
OUTLIERS = 0.001  # this share of the samples at each end, such as hot pixels, does not set the range
# A picture is stretched if it leaves the top two bits of its type unused, or spans under 16 of the 256 levels.
LEAST_TOP, LEAST_SPAN = 1 / 4, 1 / 16
SAMPLES_AT_ONCE = 2**20

Samples = NDArray[Any]


class Levels(NamedTuple):
    """The values that are shown as black and as white."""

    black: float
    white: float


@np.errstate(over="ignore", invalid="ignore")  # samples, and nodata, may lie at the ends of their type
def to_bytes(samples: Samples, nodata: float | None = None) -> tuple[NDArray[np.uint8], bool]:
    """(height, width) or (height, width, bands) as bytes, and whether these differ from a plain scaling.

    All bands get the same levels, which keeps the hues. NaN, infinity and `nodata` are black.
    """
    if samples.dtype == np.uint8:
        return samples, False
    missing = ~np.isfinite(samples)
    plain = _plain_levels(samples, ~missing)
    if nodata is not None:
        missing |= samples == nodata
    levels = _fitting_levels(samples, missing, plain)
    shown, blackened = np.empty(samples.shape, np.uint8), False
    step = max(1, SAMPLES_AT_ONCE // samples[0].size)
    for rows in (slice(top, top + step) for top in range(0, len(samples), step)):
        shown[rows] = _scaled(samples[rows], levels)
        blackened = blackened or bool(shown[rows][missing[rows]].any())
        shown[rows][missing[rows]] = 0
    return shown, blackened or levels != plain


def _scaled(samples: Samples, levels: Levels) -> Samples:
    exact = np.float64 if samples.itemsize > 4 else np.float32
    values = np.nan_to_num(samples.astype(exact), copy=False, posinf=0, neginf=0)
    scaled = (values - levels.black) * (255 / (levels.white - levels.black))
    return np.asarray(np.rint(np.nan_to_num(scaled, copy=False)).clip(0, 255))


def _type_levels(samples: Samples) -> Levels:
    return Levels(0.0, 1.0 if samples.dtype.kind in "fb" else 65535.0)


def _plain_levels(samples: Samples, counted: NDArray[np.bool_]) -> Levels:
    """The type's range if it holds the samples. Otherwise they are measurements, and get their own range, with 0."""
    own = Levels(float(samples.min(where=counted, initial=0)), float(samples.max(where=counted, initial=0)))
    return own if own.black < 0 or own.white > _type_levels(samples).white else _type_levels(samples)


def _fitting_levels(samples: Samples, missing: NDArray[np.bool_], plain: Levels) -> Levels:
    counted = ~missing
    if plain != _type_levels(samples):
        for value in NODATA_VALUES:
            counted &= samples != value
        if max(-plain.black, plain.white) >= NODATA_FROM:
            counted &= (samples > -NODATA_FROM) & (samples < NODATA_FROM)
    step = math.ceil(math.sqrt(samples.size / SAMPLES_AT_ONCE))
    if not (used := _used_levels(samples[::step, ::step][counted[::step, ::step]].astype(np.float64))):
        return plain
    levels, span = _plain_levels(samples, counted), used.white - used.black
    if levels == _type_levels(samples):
        return levels if used.white >= LEAST_TOP * levels.white and span >= LEAST_SPAN * levels.white else used
    return levels if 2 * span >= levels.white - levels.black else used


def _used_levels(values: NDArray[np.float64]) -> Levels | None:
    """Without the outliers, unless those are all that there is to see. None if the values are all the same."""
    for share in (OUTLIERS, 0) if len(values) else ():
        black, white = np.quantile(values, [share, 1 - share], method="nearest").tolist()
        if black < white:
            return Levels(black, white)
    return None
