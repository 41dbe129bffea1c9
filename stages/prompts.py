"""Make a dataset's class table, and fill each template with each class name."""

from coldshot.dataset.classes import build_classes, check_class_count, say_classes
from coldshot.files import read_json
from coldshot.project import layout
from coldshot.project.layout import DatasetPaths
from coldshot.store.outputs.tables import read_table, write_table
from coldshot.text.prompts import build_prompts
from coldshot.text.templates import template_sets_of
from coldshot.text.wordnet.namesakes import distinct_names
from coldshot.text.wordnet.nouns import Nouns


def run(paths: DatasetPaths) -> None:
    listed, hints = read_json(paths.classes_fingerprint), read_json(paths.hints_fingerprint)
    classes = build_classes(read_table(paths.labels), listed.get("classes"), listed.get("numbered_from"))
    check_class_count(classes["name"].to_pylist(), hints["background"])
    say_classes(classes)
    placements = read_json(paths.hierarchy_fingerprint).get("hierarchy", {})
    names = distinct_names(classes, placements, lambda: Nouns.load(read_json(layout.WORDNET_FINGERPRINT)))
    sets = template_sets_of(read_json(paths.templates_fingerprint), len(classes))
    contexts = template_sets_of(hints["contexts"], len(classes))["templates"]
    write_table(paths.classes, classes)
    write_table(paths.prompts, build_prompts(names, sets, contexts, hints["domain"], hints["background"]))
