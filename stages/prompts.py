"""Make a dataset's class table, and its prompts."""

from coldshot.data.classes import build_classes
from coldshot.files import read_json
from coldshot.stage import dataset_stage
from coldshot.store.tables import read_table, write_table
from coldshot.text.prompts import build_prompts

with dataset_stage() as paths:
    classes = build_classes(read_table(paths.labels), read_json(paths.classes_fingerprint).get("classes"))
    write_table(paths.classes, classes)
    write_table(paths.prompts, build_prompts(classes, read_json(paths.templates_fingerprint)["templates"]))
