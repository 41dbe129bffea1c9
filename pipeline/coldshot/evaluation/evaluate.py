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
from coldshot.evaluation.calibration import trust_figures
from coldshot.evaluation.differences import differences, gain
from coldshot.evaluation.failures import near_misses
from coldshot.evaluation.fewshot import fewshot_figures, fewshot_table
from coldshot.evaluation.metrics import accuracies, percent
from coldshot.evaluation.scored import Scored
from coldshot.evaluation.selective import Selection
from coldshot.methods.arrays import Indices
from coldshot.methods.table import AUTO, chosen_method, row_of

if TYPE_CHECKING:
    from coldshot.config.params import ConfidenceParams

FLAGGED_AT = 11  # the column after top5
ONLY_IN_PARQUET = ["max_logit", "margin", "scored_label", "scored_answer", "right"]


class Answers(NamedTuple):
    """What the methods' stages wrote. Each array has a row for each distinct image, in the store's order."""

    methods: dict[str, Scores]
    choices: pa.Table  # of each few-shot run
    votes: NDArray[np.int32]  # (n, T): each template's class
    flags: dict[str, NDArray[np.bool_]]  # by consistency test
    given: Given
    own_methods: list[str]
    taught: dict[str, int]  # how many labelled images are behind the scores of each method that learnt from any
    shot_sizes: Indices  # (K,): the training images of each class that a run could draw


class Results(NamedTuple):
    metrics: dict[str, Any]
    all_predictions: pa.Table
    sheets: dict[str, pa.Table]  # by the name of the CSV file
    decisions: dict[str, Decisions]  # by method
    likeliest: tuple[Indices, NDArray[np.float64]]  # `Scores.likeliest`, for the method behind the predictions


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
    own, flags, votes = given.own[rows], {test: by[rows] for test, by in answers.flags.items()}, answers.votes[rows]
    scored, flagged, sample = Scored.of(files.images, classes, given, rows), flags["any"], given.sample
    labels, known, listed = scored.labels, scored.known, scored.listed

    def ids(indices: Indices) -> pa.Array:
        return classes["id"].combine_chunks().take(pa.array(indices, mask=indices < 0))

    label_ids = ids(np.where(own == NOT_GIVEN, labels, own))
    tables, figures, selections, right, best, decisions = {}, dict[str, dict[str, Any]](), {}, {}, {}, {}
    for name, stored in answers.methods.items():
        calibration = calibrate(stored.take(sample), given.labels[sample], params.coverage, params.precision)
        answer, decisions[name] = stored.take(rows), Decisions(params.threshold, calibration)
        scores = {"default": log_odds(answer)} | confidence.scores(answer.ranking, votes, flags)
        doubts = flagged & (answer.posterior is None), given.unsure[rows]
        table = decisions[name].table(answer, files.images["path"], label_ids, own, classes, background, *doubts)
        more = {"flagged": flagged} | {score: scores[score] for score in ("consistency", "max_logit", "margin")}
        for place, (column, values) in enumerate(more.items(), FLAGGED_AT):
            table = table.add_column(place, column, pa.array(values))
        five = scored.answers(answer)
        hits, best[name] = five[:, 0] == labels, five[listed]
        table = table.append_column("scored_label", ids(labels))
        table = table.append_column("scored_answer", ids(np.where(known, five[:, 0], NOT_GIVEN)))
        tables[name] = table.append_column("right", pa.array(hits, mask=~known))
        if known.any():
            right[name] = hits[known]
            parts = {"top1_flagged": known & flagged, "top1_unflagged": known & ~flagged}
            parts |= {"top1_listed": listed} if (known != listed).any() else {}
            figures[name] = accuracies(five[known], labels[known], scored.unsure)
            figures[name] |= {key: percent(hits[part]) for key, part in parts.items()}
            # A stray's class is wrong even where it is flagged, and a score should put it low.
            selections[name] = {key: Selection(by[known], (answer.best == labels)[known]) for key, by in scores.items()}

    for name in right.keys() - {"templates"}:
        figures[name] |= gain(right[name], right["templates"])
    fewshot = fewshot_table(answers.choices, rows[listed], labels[listed], is_new, answers.shot_sizes)
    for name, by_seeds in fewshot_figures(fewshot).items():
        figures[name] = figures.get(name, {}) | by_seeds
    for name in right.keys() & answers.taught.keys():
        figures[name]["labels"] = answers.taught[name]
    chosen, low = selections.get(method, {}), int(tables[method]["low_confidence"].to_numpy().sum())
    stored = answers.methods[method]
    answer = stored.take(rows)
    trust = {"trust": trust_figures(stored, rows, scored, given, decisions[method], params)} if len(sample) else {}
    metrics = {
        "predictions_by": method,
        "answer": {
            "top1": figures.get(method, {}).get("top1"),
            "low_confidence": low,
            "labels": answers.taught.get(method, 0),
        },
        "scored": scored.counts(answer),
        **({"own_methods": answers.own_methods} if answers.own_methods else {}),
        "methods": figures,
        "confidence": {score: selection.figures(params.abstain) for score, selection in chosen.items()},
        **trust,
        "flagged": confidence.flagged_sets(flags, scored.answers(answer)[:, 0] == labels, known),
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
        "predictions": tables[method].drop_columns(ONLY_IN_PARQUET),
        "confidence": confidence.ratings(selections, params.abstain),
        "risk_coverage": confidence.curve_table(
            {k: s.risk_coverage() for k, s in chosen.items()}, ("coverage", "risk")
        ),
        "roc": confidence.curve_table({k: s.roc() for k, s in chosen.items()}, ("wrong_kept", "right_kept")),
        "failures": near_misses({method: best[method]} | best, labels[listed], classes),
        "differences": differences(right),
        "fewshot": fewshot,
        "skipped": files.skipped,
        "duplicates": files.duplicates,
    }
    every = [table.add_column(0, "method", pa.repeat(name, len(table))) for name, table in tables.items()]
    likeliest = answer.likeliest(decisions[method].confidence(answer))
    return Results(metrics, pa.concat_tables(every), sheets, decisions, likeliest)
