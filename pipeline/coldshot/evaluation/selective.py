"""How well a confidence score tells right answers from wrong ones.

Images with equal scores are taken in random order, and each figure is its expectation. Otherwise a coarse score,
such as the share of 8 templates, would be judged by the order of the files.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

CURVE_POINTS = 100

Curve = dict[str, NDArray[np.float64]]


class Selection:
    """`scores` (n,) are higher where the method is surer, and `right` (n,) says where it was right."""

    def __init__(self, scores: NDArray[Any], right: NDArray[np.bool_]) -> None:
        _, groups, sizes = np.unique(-scores.astype(np.float64), return_inverse=True, return_counts=True)
        # From the surest image down, with 0 first: the images kept, and the wrong ones among them.
        kept = np.concatenate([[0], sizes.cumsum()])
        self._wrong = np.concatenate([[0], np.bincount(groups, weights=~right).cumsum()])
        self._right = kept - self._wrong
        counts = np.arange(1, len(right) + 1)
        self._risks = np.interp(counts, kept, self._wrong) / counts

    def auroc(self) -> float | None:
        """The chance that a right answer outscores a wrong one, or None without both."""
        pairs = self._right[-1] * self._wrong[-1]
        return float(np.trapezoid(self._right, self._wrong) / pairs) if pairs else None

    def aurc(self) -> float:
        """The area under the risk-coverage curve: the mean, over k, of the error rate of the k surest images."""
        return float(self._risks.mean())

    def risk(self, percent_kept: int) -> float:
        return float(self._risks[-(-len(self._risks) * percent_kept // 100) - 1])

    def figures(self, abstain: Sequence[int]) -> dict[str, float | None]:
        auroc = self.auroc()
        accuracies = {f"top1_abstain_{rate}": round(100 * (1 - self.risk(100 - rate)), 2) for rate in abstain}
        return {"auroc": None if auroc is None else round(auroc, 4), "aurc": round(self.aurc(), 4), **accuracies}

    def risk_coverage(self) -> Curve:
        counts = np.unique(np.ceil(np.linspace(0, len(self._risks), CURVE_POINTS + 1)[1:]).astype(int))
        return {"coverage": 100 * counts / len(self._risks), "risk": 100 * self._risks[counts - 1]}

    def roc(self) -> Curve:
        """At even steps along the curve, since its steep start holds most of the images."""
        if self.auroc() is None:
            return {"wrong_kept": np.empty(0), "right_kept": np.empty(0)}
        wrong, right = 100 * self._wrong / self._wrong[-1], 100 * self._right / self._right[-1]
        points = np.unique(np.searchsorted(wrong + right, np.linspace(0, (wrong + right)[-1], CURVE_POINTS + 1)))
        return {"wrong_kept": wrong[points], "right_kept": right[points]}
