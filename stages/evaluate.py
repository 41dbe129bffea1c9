"""Write a dataset's predictions, and score them where there are labels."""

from coldshot.layout import PARAMS
from coldshot.params import load_params
from coldshot.report.audit import audit_files
from coldshot.report.evaluation import evaluate, join_answers
from coldshot.stage import dataset_stage
from coldshot.store.tables import read_table

with dataset_stage() as paths:
    params = load_params(PARAMS)
    files = audit_files(read_table(paths.manifest), read_table(paths.undecodable))
    ranked = [read_table(paths.rankings), read_table(paths.reranked)]
    results = evaluate(
        files,
        read_table(paths.classes),
        join_answers(files.images, ranked, read_table(paths.votes), read_table(paths.flags)),
        method=params.predict.method,
        threshold=params.confidence.threshold,
        abstain=params.confidence.abstain,
    )
    results.write(paths)
