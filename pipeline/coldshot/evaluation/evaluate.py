"""The predictions for each image, and their metrics."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from coldshot.classifier.decisions import NOT_GIVEN, Decisions, calibrate, log_odds
from coldshot.classifier.given import Given
from coldshot.classifier.scores import Scores
from coldshot.console import say
from coldshot.dataset.files import Files
from coldshot.evaluation import confidence
from coldshot.evaluation.calibration import calibration_figures
from coldshot.evaluation.differences import differences, gain
from coldshot.evaluation.failures import near_misses
from coldshot.evaluation.fewshot import fewshot_figures, fewshot_table
from coldshot.evaluation.metrics import accuracies, percent
from coldshot.evaluation.selective import Selection
from coldshot.methods.arrays import Indices
from coldshot.methods.table import AUTO, chosen_method, row_of

if TYPE_CHECKING:
    from coldshot.config.params import ConfidenceParams

FLAGGED_AT = 11  # the column after top5


class Answers(NamedTuple):
    """What the methods' stages wrote. Each array has a row for each distinct image, in the store's order."""

    methods: dict[str, Scores]
    choices: pa.Table  # of each few-shot run
    votes: NDArray[np.int32]  # (n, T): each template's class
    flags: dict[str, NDArray[np.bool_]]  # by consistency test
    given: Given
    own_methods: list[str]


class Results(NamedTuple):
    metrics: dict[str, Any]
    all_predictions: pa.Table
    sheets: dict[str, pa.Table]  # by the name of the CSV file
    decisions: dict[str, Decisions]  # by method


def evaluate(
    files: Files,
    rows: Indices,
    classes: pa.Table,
    is_new: NDArray[np.bool_],
    answers: Answers,
    background: Sequence[str],
    asked: str,
    params: ConfidenceParams,
) -> Results:
    """`rows` has the place in `answers` of each of the files that get a prediction. `asked` is `predict.method`."""
    method, given = chosen_method(asked, answers.methods, answers.own_methods), answers.given
    if asked not in (method, AUTO):
        needs = row_of(asked, answers.own_methods).needs
        say(f"{asked} was left out{f', as it needs {needs}' * bool(needs)}, so the predictions are those of {method}.")
    own, flags, votes = given.labels[rows], {test: by[rows] for test, by in answers.flags.items()}, answers.votes[rows]
    labels = np.where(own == NOT_GIVEN, _labels(files.images, classes), own)
    label_ids = classes["id"].take(pa.array(labels, mask=labels < 0))
    labels[given.taught[rows]] = -1  # a shot is never scored
    known, flagged, sample = labels >= 0, flags["any"], given.sample

    tables, figures, selections, right, best, decisions = {}, {}, {}, {}, {}, {}
    for name, stored in answers.methods.items():
        calibration = calibrate(stored.take(sample), given.labels[sample], params.coverage, params.precision)
        answer, decisions[name] = stored.take(rows), Decisions(params.threshold, calibration)
        scores = {"default": log_odds(answer)} | confidence.scores(answer.ranking, votes, flags)
        doubted = flagged & (answer.posterior is None)
        table = decisions[name].table(answer, files.images["path"], label_ids, own, classes, background, doubted)
        more = {"flagged": flagged} | {score: scores[score] for score in ("consistency", "max_logit", "margin")}
        for place, (column, values) in enumerate(more.items(), FLAGGED_AT):
            table = table.add_column(place, column, pa.array(values))
        tables[name], best[name] = table, answer.ranking.classes[known]
        if known.any():
            right[name] = hits = (answer.best == labels)[known]
            parts = {"top1_flagged": percent(hits[flagged[known]]), "top1_unflagged": percent(hits[~flagged[known]])}
            figures[name] = accuracies(best[name], labels[known]) | parts
            selections[name] = {score: Selection(values[known], hits) for score, values in scores.items()}

    for name in right.keys() - {"templates"}:
        figures[name] |= gain(right[name], right["templates"])
    fewshot = fewshot_table(answers.choices, rows[known], labels[known], is_new)
    for name, by_seeds in fewshot_figures(fewshot).items():
        figures[name] = figures.get(name, {}) | by_seeds
    chosen, trust, low = selections.get(method, {}), {}, int(tables[method]["low_confidence"].to_numpy().sum())
    if len(sample):
        promised = {"promised_coverage": 100 * params.coverage, "promised_precision": 100 * params.precision}
        others = answers.methods[method].take(rows[own == NOT_GIVEN])
        kept = calibration_figures(others, labels[own == NOT_GIVEN], decisions[method])
        trust = {"trust": {"images": len(sample), **promised, **kept}}
    metrics = {
        "predictions_by": method,
        "answer": {"top1": figures.get(method, {}).get("top1"), "low_confidence": low},
        **({"own_methods": answers.own_methods} if answers.own_methods else {}),
        "methods": figures,
        "confidence": {score: selection.figures(params.abstain) for score, selection in chosen.items()},
        **trust,
        "flagged": confidence.flagged_sets(flags, answers.methods[method].best[rows] == labels, known),
        "images": {
            "predicted": len(labels),
            "labelled": int(known.sum()),
            "given": int((own != NOT_GIVEN).sum()),
            "low_confidence": low,
            "skipped": len(files.skipped),
            "duplicated": len(files.duplicates),
        },
    }
    sheets = {
        "predictions": tables[method].drop_columns(["max_logit", "margin"]),
        "confidence": confidence.ratings(selections, params.abstain),
        "risk_coverage": confidence.curve_table(
            {k: s.risk_coverage() for k, s in chosen.items()}, ("coverage", "risk")
        ),
        "roc": confidence.curve_table({k: s.roc() for k, s in chosen.items()}, ("wrong_kept", "right_kept")),
        "failures": near_misses({method: best[method]} | best, labels[known], classes),
        "differences": differences(right),
        "fewshot": fewshot,
        "skipped": files.skipped,
        "duplicates": files.duplicates,
    }
    every = [table.add_column(0, "method", pa.repeat(name, len(table))) for name, table in tables.items()]
    return Results(metrics, pa.concat_tables(every), sheets, decisions)


def _labels(images: pa.Table, classes: pa.Table) -> Indices:
    places = {class_id: index for index, class_id in enumerate(classes["id"].to_pylist())}
    return np.array([-1 if label is None else places[label] for label in images["label"].to_pylist()])
