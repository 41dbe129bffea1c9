"""Train the few-shot adapters."""

from coldshot.classifier.adapters.files import write_runs
from coldshot.config.params import load_params
from coldshot.console import say
from coldshot.dataset.base_to_new import new_classes
from coldshot.files import read_json
from coldshot.project.layout import PARAMS
from coldshot.project.stage import dataset_stage
from coldshot.steps.described import open_sentences
from coldshot.steps.stored import open_prompts
from coldshot.store.outputs.tables import read_table
from coldshot.store.outputs.vectors import VectorStore
from coldshot.userfiles.spreadsheet import write_csv

with dataset_stage() as paths:
    params, classes, drawn = load_params(PARAMS).fewshot, read_table(paths.classes), read_table(paths.shots)
    if len(drawn) and params.shots and params.adapters:
        from coldshot.steps.adapting import train_adapters  # torch takes seconds to import

        prompts, store, ids = open_prompts(paths), VectorStore(paths.shot_vectors), classes["id"].to_pylist()
        store.require_same_model(prompts.store)
        is_new = new_classes(classes, read_json(paths.halves_fingerprint).get("new_classes"))
        trained = train_adapters(params, prompts, open_sentences(paths, prompts), store, drawn, ids, is_new)
        about = {"model": store.shelf.model, "logit_scale": store.logits.scale, "classes": ids}
        attention = write_runs(paths.adapters, trained, about)
    else:
        say("There are no shots from a train split, or none is asked for, so the adapters are left out.")
        attention = write_runs(paths.adapters, [], {})
    write_csv(paths.sheet("attention"), attention)
