"""The evaluate stage: predictions for each image, and their scores."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from coldshot.classifier.decisions import NOT_GIVEN, prediction_table
from coldshot.config.params import ConfidenceParams
from coldshot.console import say
from coldshot.dataset.files import Audit
from coldshot.evaluation import confidence
from coldshot.evaluation.answers import Answers
from coldshot.evaluation.calibration import kept_promises
from coldshot.evaluation.differences import differences, gain
from coldshot.evaluation.failures import near_misses
from coldshot.evaluation.fewshot import fewshot_figures, fewshot_table
from coldshot.evaluation.metrics import accuracies, percent
from coldshot.evaluation.selective import Selection
from coldshot.files import write_json
from coldshot.methods.arrays import Indices
from coldshot.methods.table import AUTO, chosen_method
from coldshot.project.layout import DatasetPaths
from coldshot.store.outputs.tables import write_table
from coldshot.userfiles.spreadsheet import write_csv

FLAGGED_AT = 11  # the column after top5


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


def evaluate(
    files: Audit,
    classes: pa.Table,
    is_new: NDArray[np.bool_],
    answers: Answers,
    background: Sequence[str],
    asked: str,
    params: ConfidenceParams,
) -> Results:
    method = chosen_method(asked, answers.methods)
    if asked not in (method, AUTO):
        say(f"{asked} was left out, so the predictions are those of {method}.")
    rows, sample = answers.rows(files.images), answers.sample
    own, flags, votes = answers.own[rows], {test: by[rows] for test, by in answers.flags.items()}, answers.votes[rows]
    labels = np.where(own == NOT_GIVEN, _labels(files.images, classes), own)
    label_ids = classes["id"].take(pa.array(labels, mask=labels < 0))
    labels[answers.taught[rows]] = -1  # a shot is never scored
    known, flagged = labels >= 0, flags["any"]

    tables, figures, selections, right, best, trust = {}, {}, {}, {}, {}, {}
    for name, stored in answers.methods.items():
        answer, calibration = stored.take(rows), None
        if len(sample):
            calibration = stored.take(sample).calibrate(answers.own[sample], params.coverage, params.precision)
        scores = {"default": answer.odds} | confidence.scores(answer.ranking, votes, flags)
        table = prediction_table(
            answer,
            files.images["path"],
            label_ids,
            own,
            classes=classes,
            background=background,
            calibration=calibration,
            threshold=params.threshold,
            doubted=flagged & (answer.beliefs is None),
        )
        more = {"flagged": flagged} | {score: scores[score] for score in ("consistency", "max_logit", "margin")}
        for place, (column, values) in enumerate(more.items(), FLAGGED_AT):
            table = table.add_column(place, column, pa.array(values))
        tables[name], best[name] = table, answer.ranking.classes[known]
        if calibration and name == method:
            promised = {"promised_coverage": 100 * params.coverage, "promised_precision": 100 * params.precision}
            kept = kept_promises(answer.take(own == NOT_GIVEN), labels[own == NOT_GIVEN], calibration)
            trust = {"trust": {"images": len(sample), **promised, **kept}}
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
    chosen = selections.get(method, {})
    metrics = {
        "predictions_by": method,
        "methods": figures,
        "confidence": {score: selection.figures(params.abstain) for score, selection in chosen.items()},
        **trust,
        "flagged": confidence.flagged_sets(flags, answers.methods[method].best[rows] == labels, known),
        "images": {
            "predicted": len(labels),
            "labelled": int(known.sum()),
            "given": int((own != NOT_GIVEN).sum()),
            "low_confidence": int(tables[method]["low_confidence"].to_numpy().sum()),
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
    return Results(metrics, pa.concat_tables(every), sheets)


def _labels(images: pa.Table, classes: pa.Table) -> Indices:
    places = {class_id: index for index, class_id in enumerate(classes["id"].to_pylist())}
    return np.array([-1 if label is None else places[label] for label in images["label"].to_pylist()])
