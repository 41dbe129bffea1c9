"""Make a dataset's class table, and its prompts."""

from coldshot.dataset.classes import build_classes
from coldshot.files import read_json
from coldshot.project.layout import WORDNET_FINGERPRINT
from coldshot.project.stage import dataset_stage
from coldshot.store.outputs.tables import read_table, write_table
from coldshot.text.prompts import build_prompts
from coldshot.text.wordnet.namesakes import distinct_names
from coldshot.text.wordnet.nouns import Nouns

with dataset_stage() as paths:
    classes = build_classes(read_table(paths.labels), read_json(paths.classes_fingerprint).get("classes"))
    placements = read_json(paths.hierarchy_fingerprint).get("hierarchy", {})
    names = distinct_names(classes, placements, lambda: Nouns.load(read_json(WORDNET_FINGERPRINT)))
    write_table(paths.classes, classes)
    templates, hints = read_json(paths.templates_fingerprint)["templates"], read_json(paths.hints_fingerprint)
    contexts = hints["contexts"]["templates"]
    write_table(paths.prompts, build_prompts(names, templates, contexts, hints["domain"], hints["background"]))
