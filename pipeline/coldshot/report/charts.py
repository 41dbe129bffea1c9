"""Line charts, as coordinates for the page's SVG."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

LEFT, RIGHT, TOP, BOTTOM = 48, 470, 10, 230

Point = tuple[float, float]


class Chart(NamedTuple):
    lines: dict[str, list[Point]]
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]


def round_ticks(percents: Sequence[float]) -> range:
    """A few round numbers, from under the least to over the greatest."""
    step = next(step for step in (1, 2, 5, 10, 20, 25) if max(percents) - min(percents) <= 5 * step)
    low = step * math.floor(min(percents) / step)
    return range(low, max(step * math.ceil(max(percents) / step), low + step) + 1, step)


def chart(series: Mapping[str, Sequence[Point]], x_ticks: Mapping[float, str]) -> Chart | None:
    heights = [y for points in series.values() for _, y in points]
    if not heights:
        return None
    low, *_, high = y_ticks = round_ticks(heights)
    first, width = min(x_ticks), max(x_ticks) - min(x_ticks) or 1

    def across(x: float) -> float:
        return round(LEFT + (RIGHT - LEFT) * (x - first) / width, 1)

    def down(y: float) -> float:
        return round(BOTTOM - (BOTTOM - TOP) * (y - low) / (high - low), 1)

    return Chart(
        {name: [(across(x), down(y)) for x, y in points] for name, points in series.items()},
        [(across(x), label) for x, label in x_ticks.items()],
        [(down(y), str(y)) for y in y_ticks],
    )
