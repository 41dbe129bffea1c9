"""Write a dataset's predictions, and score them where there are labels."""

from coldshot.layout import PARAMS
from coldshot.params import load_params
from coldshot.report.evaluation import evaluate
from coldshot.stage import dataset_stage
from coldshot.store.tables import read_table

with dataset_stage() as paths:
    params = load_params(PARAMS)
    results = evaluate(
        read_table(paths.manifest),
        read_table(paths.classes),
        read_table(paths.undecodable),
        read_table(paths.rankings),
        method=params.predict.method,
        threshold=params.confidence.threshold,
    )
    results.write(paths)
