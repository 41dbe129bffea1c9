"""The few-shot methods' accuracies in both settings, with their mean and spread over the seeds."""

from collections import defaultdict
from statistics import harmonic_mean, mean, stdev
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

FIGURES = ("top1", "base", "new", "h", "both")
FEWSHOT = pa.schema(
    {"method": pa.string(), "shots": pa.int32(), "seeds": pa.int32()}
    | {f"{figure}{ending}": pa.float64() for figure in FIGURES for ending in ("", "_std")}
    | {"betas_all": pa.string(), "betas_base_to_new": pa.string(), "mean_shots": pa.float64()}
)


def fewshot_table(
    choices: pa.Table,
    rows: NDArray[np.intp],
    labels: NDArray[np.integer],
    is_new: NDArray[np.bool_],
    sizes: NDArray[np.intp],
) -> pa.Table:
    """A row for each method and number of shots. `rows` (n,) are the labelled images' places in a run's lists.

    `sizes` (K,) count the training images of each class that a run could draw.
    """
    found: dict[tuple[str, int], dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    in_new = is_new[labels]
    for number, run in enumerate(
        choices.select(["method", "setting", "shots", "beta"]).to_pylist() if len(rows) else ()
    ):

        def accuracy(column: str, kept: Any = slice(None), number: int = number) -> float:
            return 100 * float((choices[column][number].values.to_numpy()[rows] == labels)[kept].mean())

        if run["setting"] == "all":
            figures = {"top1": accuracy("best")}
        elif in_new.any() and not in_new.all():
            base, new = accuracy("best_base", ~in_new), accuracy("best_new", in_new)
            figures = {"base": base, "new": new, "h": harmonic_mean([base, new]), "both": accuracy("best")}
        else:
            continue
        for name, figure in (figures | {f"betas_{run['setting']}": run["beta"]}).items():
            found[run["method"], run["shots"]][name].append(figure)
    summaries = [
        _summary(method, shots, by_seed) | {"mean_shots": float(f"{np.minimum(sizes, shots).mean():.4g}")}
        for (method, shots), by_seed in found.items()
    ]
    return pa.Table.from_pylist(summaries, FEWSHOT)


def fewshot_figures(table: pa.Table) -> dict[str, dict[str, float]]:
    """For metrics.json: each method's figures at its most shots. `top1` there is one run's, so the mean is renamed."""
    names = {name: "top1_mean" if name == "top1" else name for name in FEWSHOT.names[1:] if "betas" not in name}
    return {
        row["method"]: {name: row[column] for column, name in names.items() if row[column] is not None}
        for row in sorted(table.to_pylist(), key=lambda row: row["shots"])
    }


def _summary(method: str, shots: int, by_seed: dict[str, list[float]]) -> dict[str, Any]:
    row: dict[str, Any] = {
        "method": method,
        "shots": shots,
        "seeds": max(map(len, by_seed.values())) if shots else None,
    }
    for name, values in by_seed.items():
        if name in FIGURES:
            row |= {name: round(mean(values), 2), f"{name}_std": round(stdev(values), 2) if len(values) > 1 else None}
        elif shots and values[0] is not None:
            row[name] = " ".join(f"{beta:g}" for beta in values)
    return row
