"""Write a dataset's predictions, and score them where there are labels."""

from coldshot.data.halves import new_classes
from coldshot.files import read_json
from coldshot.layout import PARAMS
from coldshot.params import load_params
from coldshot.report.audit import audit_files
from coldshot.report.evaluation import evaluate, join_answers
from coldshot.stage import dataset_stage
from coldshot.store.tables import read_table

with dataset_stage() as paths:
    params, classes = load_params(PARAMS), read_table(paths.classes)
    files = audit_files(read_table(paths.manifest), read_table(paths.undecodable))
    ranked = [read_table(path) for path in (paths.rankings, paths.reranked, paths.described, paths.adapted)]
    results = evaluate(
        files,
        classes,
        new_classes(classes, read_json(paths.halves_fingerprint).get("new_classes")),
        join_answers(files.images, ranked, *map(read_table, (paths.votes, paths.flags, paths.choices))),
        method=params.predict.method,
        threshold=params.confidence.threshold,
        abstain=params.confidence.abstain,
    )
    results.write(paths)
