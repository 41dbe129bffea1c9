"""The evaluate stage: predictions for each image, and their scores."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from coldshot.console import say
from coldshot.errors import ColdshotError
from coldshot.files import write_json
from coldshot.layout import DatasetPaths
from coldshot.method_names import RERANKED
from coldshot.methods.zero_shot import Ranking
from coldshot.report import confidence
from coldshot.report.audit import Audit
from coldshot.report.failures import near_misses
from coldshot.report.fewshot import fewshot_figures, fewshot_table
from coldshot.report.metrics import accuracies, percent
from coldshot.report.selective import Selection
from coldshot.report.spreadsheet import write_csv
from coldshot.store import rankings
from coldshot.store.tables import as_matrix, write_table


class Answers(NamedTuple):
    """What the methods' stages wrote, with a row for each file that gets a prediction."""

    rankings: dict[str, Ranking]
    votes: NDArray[np.int32]
    flags: confidence.Flags
    choices: pa.Table
    rows: NDArray[np.intp]  # each file's place in the lists of `choices`


class Results(NamedTuple):
    metrics: dict[str, Any]
    all_predictions: pa.Table
    sheets: dict[str, pa.Table]  # by the name of the CSV file

    def write(self, paths: DatasetPaths) -> None:
        write_json(paths.metrics, self.metrics)
        write_table(paths.all_predictions, self.all_predictions)
        for name, table in self.sheets.items():
            write_csv(paths.sheet(name), table)
        for name, what in (("skipped", "files were skipped"), ("duplicates", "files have the same bytes as another")):
            if len(self.sheets[name]):
                say(f"{len(self.sheets[name])} {what}: see {paths.sheet(name)}")


def join_answers(
    images: pa.Table, ranked: Sequence[pa.Table], votes: pa.Table, flags: pa.Table, choices: pa.Table
) -> Answers:
    """Each stage's table has a row for each distinct image, for each method, in the store's order."""
    stored = flags["sha256"].to_pylist()
    places = {sha256: row for row, sha256 in enumerate(stored)}
    wanted = images["sha256"].to_pylist()
    in_step = all(table["sha256"].to_pylist()[: len(stored)] in ([], stored) for table in (*ranked, votes))
    if not in_step or not places.keys() >= set(wanted):
        raise ColdshotError("Some images have not been classified yet. Run `dvc repro`.")
    rows = np.array([places[sha256] for sha256 in wanted])
    by_method = {name: found for table in ranked if len(table) for name, found in rankings.from_table(table).items()}
    return Answers(
        {name: rankings.take(ranking, rows) for name, ranking in by_method.items()},
        as_matrix(votes["votes"])[rows],
        {test: flags[test].to_numpy()[rows] for test in flags.column_names if test != "sha256"},
        choices,
        rows,
    )


def evaluate(
    files: Audit,
    classes: pa.Table,
    is_new: NDArray[np.bool_],
    answers: Answers,
    *,
    method: str,
    threshold: float,
    abstain: Sequence[int],
) -> Results:
    if method not in answers.rankings:
        asked, method = method, RERANKED[method].base if method in RERANKED else "templates"
        say(f"{asked} was left out, so the predictions are those of {method}.")
    class_index = {class_id: index for index, class_id in enumerate(classes["id"].to_pylist())}
    labels = np.array([-1 if label is None else class_index[label] for label in files.images["label"].to_pylist()])
    known, flagged = labels >= 0, answers.flags["any"]

    tables, figures, selections = {}, {}, {}
    for name, ranking in answers.rankings.items():
        scores = confidence.scores(ranking, answers.votes, answers.flags)
        tables[name] = _predictions(files.images, classes, ranking, scores, flagged, threshold)
        if known.any():
            right = ranking.classes[:, 0] == labels
            parts = {"top1_flagged": right[known & flagged], "top1_unflagged": right[known & ~flagged]}
            figures[name] = accuracies(ranking.classes[known], labels[known]) | {
                k: percent(v) for k, v in parts.items()
            }
            selections[name] = {score: Selection(values[known], right[known]) for score, values in scores.items()}

    fewshot = fewshot_table(answers.choices, answers.rows[known], labels[known], is_new)
    for name, more in fewshot_figures(fewshot).items():
        figures[name] = figures.get(name, {}) | more
    chosen = selections.get(method, {})
    metrics = {
        "predictions_by": method,
        "methods": figures,
        "confidence": {score: selection.figures(abstain) for score, selection in chosen.items()},
        "flagged": confidence.flagged_sets(answers.flags, answers.rankings[method].classes[:, 0] == labels, known),
        "images": {
            "predicted": len(labels),
            "labelled": int(known.sum()),
            "low_confidence": int(tables[method]["low_confidence"].to_numpy().sum()),
            "skipped": len(files.skipped),
            "duplicated": len(files.duplicates),
        },
    }
    best = {name: answers.rankings[name].classes[known] for name in (method, *answers.rankings)}
    sheets = {
        "predictions": tables[method].drop_columns(["max_logit", "margin"]),
        "confidence": confidence.ratings(selections, abstain),
        "risk_coverage": confidence.curve_table(
            {k: s.risk_coverage() for k, s in chosen.items()}, ("coverage", "risk")
        ),
        "roc": confidence.curve_table({k: s.roc() for k, s in chosen.items()}, ("wrong_kept", "right_kept")),
        "failures": near_misses(best, labels[known], classes),
        "fewshot": fewshot,
        "skipped": files.skipped,
        "duplicates": files.duplicates,
    }
    every = [table.add_column(0, "method", pa.repeat(name, len(table))) for name, table in tables.items()]
    return Results(metrics, pa.concat_tables(every), sheets)


def _predictions(
    images: pa.Table,
    classes: pa.Table,
    ranking: Ranking,
    scores: Mapping[str, NDArray[Any]],
    flagged: NDArray[np.bool_],
    threshold: float,
) -> pa.Table:
    best = ranking.classes
    columns = {
        "path": images["path"],
        "prediction": classes["id"].take(best[:, 0]),
        "confidence": ranking.max_softmax,
        "low_confidence": (ranking.max_softmax < threshold) | flagged,
        "label": images["label"],
        "prediction_name": classes["name"].take(best[:, 0]),
    }
    for place in range(rankings.PLACES):
        ids = classes["id"].take(best[:, place]) if place < best.shape[1] else pa.nulls(len(best), pa.string())
        columns[f"top{place + 1}"] = ids
    return pa.table(
        columns | {"flagged": flagged} | {name: scores[name] for name in ("consistency", "max_logit", "margin")}
    )
