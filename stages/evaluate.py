"""Write a dataset's predictions, and score them where there are labels."""

from coldshot.config.params import load_params
from coldshot.dataset.base_to_new import new_classes
from coldshot.dataset.files import audit_files
from coldshot.evaluation.answers import read_answers
from coldshot.evaluation.evaluate import evaluate
from coldshot.files import read_json
from coldshot.project.layout import PARAMS
from coldshot.project.stage import dataset_stage
from coldshot.store.outputs.tables import read_table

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
