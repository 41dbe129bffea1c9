"""Apply each trained adapter to the images."""

from coldshot.classifier.adapters.files import read_runs
from coldshot.config.params import load_params
from coldshot.dataset.base_to_new import new_classes
from coldshot.files import read_json
from coldshot.project.layout import PARAMS
from coldshot.project.stage import dataset_stage
from coldshot.steps.applying import apply_adapters
from coldshot.steps.described import classifiers, open_sentences
from coldshot.steps.stored import open_vectors
from coldshot.store.outputs.tables import read_table, write_table

with dataset_stage() as paths:
    params = load_params(PARAMS)
    prompts, images = open_vectors(paths, params.prompts.ensemble)
    baselines = [*prompts.classifiers(), *classifiers(open_sentences(paths, prompts), prompts, params.vdt.renormalise)]
    is_new = new_classes(read_table(paths.classes), read_json(paths.halves_fingerprint).get("new_classes"))
    ranked, choices = apply_adapters(read_runs(paths.adapters), baselines, images, is_new)
    write_table(paths.adapted, ranked)
    write_table(paths.choices, choices)
