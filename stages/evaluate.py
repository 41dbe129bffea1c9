"""Write a dataset's predictions, its metrics where there are labels, and its report."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import pyarrow as pa

from coldshot.classifier.saved import write_fields
from coldshot.classifier.scores import read_scores
from coldshot.config.views import View
from coldshot.dataset.shots import shot_sizes
from coldshot.dataset.thumbnails import read_thumbnails
from coldshot.evaluation.evaluate import Answers, evaluate
from coldshot.evaluation.findings import Findings
from coldshot.evaluation.suspects import LIKELY, among
from coldshot.files import read_json, write_json
from coldshot.methods.table import CONTROL, METHODS
from coldshot.project import layout
from coldshot.project.answer import print_answer
from coldshot.project.committed import committed_predictions
from coldshot.project.layout import DatasetPaths
from coldshot.project.outputs import Outputs
from coldshot.report.best_texts import best_texts
from coldshot.report.gallery import SENTENCE
from coldshot.report.report import write_report
from coldshot.store.outputs.tables import as_matrix, read_table, write_table
from coldshot.userfiles.spreadsheet import write_csv

if TYPE_CHECKING:
    from coldshot.config.params import Params

READS = ("predict.method", "confidence.threshold", "confidence.abstain", "confidence.coverage", "confidence.precision")


def run(paths: DatasetPaths, params: Params) -> None:
    outputs, hints = Outputs(paths), read_json(paths.hints_fingerprint)
    rows = outputs.images.rows(outputs.files.images["sha256"].to_pylist())
    results = evaluate(
        outputs.files,
        rows,
        outputs.classes,
        outputs.is_new,
        _answers(outputs),
        hints["background"],
        params.predict.method,
        params.confidence,
    )
    suspects = read_table(paths.suspects)
    likely = suspects.filter(suspects["wrong"].to_numpy() >= LIKELY)
    results.metrics["suspects"] = {"listed": len(suspects), "likely": len(likely)}
    write_json(paths.metrics, results.metrics)
    write_table(paths.all_predictions, results.all_predictions)
    write_fields(paths.decisions, results.decisions)

    commit, before = committed_predictions(paths) or (None, {})
    findings = Findings(results, outputs.classes, before, among(outputs.files.images, likely))
    sheets = results.sheets | {"per_class": findings.per_class()}
    sheets |= {"changed": findings.changed(), "suspects": suspects}
    for name, table in sheets.items():
        write_csv(paths.sheet(name), table)
    # A commit is named only if labels differ from it, so that rerunning a committed project gives the same bytes.
    since = commit and (f"commit {commit}" if len(sheets["changed"]) else "the last commit")
    write_json(paths.changes, {"since": since, "changed": len(sheets["changed"])})

    def explain(kind: str, shown: Sequence[int], classes: Sequence[int]) -> list[str | None]:
        if kind == SENTENCE:
            table, store = read_table(paths.sentences), paths.sentence_vectors
            kept = table["set"].to_numpy() != CONTROL
        else:
            table, store = read_table(paths.phrases), paths.wordnet_vectors
            kept = table["top_down"].to_numpy() & ~table["blended"].to_numpy()
        return best_texts(outputs.images.take(View.RAW, rows[shown]), classes, table.filter(kept), outputs.texts(store))

    model = read_json(layout.MODEL_FINGERPRINT)
    figures = results.metrics | {"model": model["name"] if model["commit"] else Path(model["name"]).name}
    write_json(paths.figures, figures)
    pictures = read_thumbnails(paths.thumbnails)
    write_report(paths.report, figures, sheets, findings, outputs.files, pictures, explain, since)
    print_answer(paths, results.metrics)


def _answers(outputs: Outputs) -> Answers:
    paths, count = outputs.paths, len(outputs.images.hashes)
    methods, choices, taught = read_scores(map(paths.scores, dict.fromkeys(method.stage for method in METHODS)), count)
    own, own_choices, own_taught = read_scores([paths.scores("own_methods")], count)
    flags, votes = read_table(paths.flags).drop_columns("sha256"), as_matrix(read_table(paths.votes)["votes"])
    tests = {test: flags[test].to_numpy() for test in flags.column_names}
    blank = outputs.blank(outputs.images.hashes)
    scores = {method: one._replace(blank=blank) for method, one in (methods | own).items()}
    sizes = shot_sizes(read_table(paths.shots), outputs.classes["id"].to_pylist())
    for one in choices.select(["method", "shots"]).to_pylist():  # an adapter's predictions are its first run's
        if one["shots"]:
            taught.setdefault(one["method"], int(sizes.clip(max=one["shots"]).sum()))
    choices = pa.concat_tables([choices, own_choices])
    return Answers(scores, choices, votes, tests, outputs.given, list(own), taught | own_taught, sizes)
