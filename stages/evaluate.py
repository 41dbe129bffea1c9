"""Write a dataset's predictions, and score them where there are labels."""

from coldshot.data.halves import new_classes
from coldshot.files import read_json
from coldshot.layout import PARAMS
from coldshot.params import load_params
from coldshot.report.answers import read_answers
from coldshot.report.audit import audit_files
from coldshot.report.evaluation import evaluate
from coldshot.stage import dataset_stage
from coldshot.store.tables import read_table

with dataset_stage() as paths:
    params, classes = load_params(PARAMS), read_table(paths.classes)
    results = evaluate(
        audit_files(read_table(paths.manifest), read_table(paths.undecodable)),
        classes,
        new_classes(classes, read_json(paths.halves_fingerprint).get("new_classes")),
        read_answers(paths),
        read_json(paths.hints_fingerprint)["background"],
        params.predict.method,
        params.confidence,
    )
    results.write(paths)
