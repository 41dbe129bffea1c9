"""The confidence scores of each method, rated against the labels."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from coldshot.evaluation.metrics import percent
from coldshot.evaluation.selective import Curve, Selection
from coldshot.methods.hierarchy.consistency import agreement
from coldshot.methods.ranking import Ranking

Flags = Mapping[str, NDArray[np.bool_]]

AGREEMENTS = {"templates": "templates_agree", "views": "views_agree", "any": "all_agree"}


def scores(ranking: Ranking, votes: NDArray[np.int32], flags: Flags) -> dict[str, NDArray[Any]]:
    """Each score of each image. Higher is surer, so a test of Algorithm 1 scores 1 where it is passed."""
    return {
        "max_logit": ranking.max_logit,
        "max_softmax": ranking.max_softmax,
        "margin": ranking.margin,
        "consistency": agreement(votes, ranking.classes[:, 0]),
        **{score: ~flags[test] for test, score in AGREEMENTS.items() if test in flags},
    }


def flagged_sets(flags: Flags, right: NDArray[np.bool_], known: NDArray[np.bool_]) -> dict[str, dict[str, Any]]:
    """The size of the set that fails each test and, where it has labels, its accuracy."""
    return {
        test: {"images": int(flagged.sum()), "percent": percent(flagged)}
        | ({"top1": percent(right[flagged & known])} if known.any() else {})
        for test, flagged in flags.items()
    }


def ratings(selections: Mapping[str, Mapping[str, Selection]], abstain: Sequence[int]) -> pa.Table:
    rows = [
        {"method": method, "score": score, **selection.figures(abstain)}
        for method, by_score in selections.items()
        for score, selection in by_score.items()
    ]
    return pa.Table.from_pylist(rows) if rows else pa.table({"method": [], "score": [], "auroc": [], "aurc": []})


def curve_table(curves: Mapping[str, Curve], axes: Sequence[str]) -> pa.Table:
    rows = [
        dict(zip(("score", *axes), (score, *point), strict=True))
        for score, curve in curves.items()
        for point in zip(*(curve[axis].tolist() for axis in axes), strict=True)
    ]
    return pa.Table.from_pylist(rows, pa.schema({"score": pa.string()} | dict.fromkeys(axes, pa.float64())))
