"""Train the few-shot adapters."""

from typing import TYPE_CHECKING

from coldshot.classifier.adapters.files import write_runs
from coldshot.project.layout import DatasetPaths
from coldshot.project.outputs import Outputs
from coldshot.userfiles.spreadsheet import write_csv

if TYPE_CHECKING:
    from coldshot.config.params import Params

READS = (
    "fewshot.adapters",
    "fewshot.settings",
    "fewshot.shots",
    "fewshot.seeds",
    "fewshot.betas",
    "fewshot.steps",
    "fewshot.learning_rate",
)


def run(paths: DatasetPaths, params: Params) -> None:
    outputs, wanted = Outputs(paths), params.fewshot
    if wanted.shots and wanted.adapters and (drawn := outputs.drawn_shots):
        from coldshot.classifier.adapters.training import train_adapters  # torch takes seconds to import

        trained = train_adapters(wanted, outputs.prompts, outputs.sentences, drawn, outputs.is_new)
        store, ids = outputs.store(paths.shot_vectors), outputs.classes["id"].to_pylist()
        attention = write_runs(
            paths.adapters, trained, {"model": store.shelf.model, "logit_scale": store.logits.scale, "classes": ids}
        )
    else:
        attention = write_runs(paths.adapters, [], {})
    write_csv(paths.sheet("attention"), attention)
