"""Match the user's label files to the images and the classes, and check the params that name classes."""

from coldshot.dataset.base_to_new import new_classes
from coldshot.dataset.label_use import files_of, given_labels
from coldshot.dataset.proportions import class_proportions
from coldshot.files import read_json
from coldshot.project.layout import DatasetPaths
from coldshot.store.outputs.tables import read_table, write_table


def run(paths: DatasetPaths) -> None:
    classes = read_table(paths.classes)
    new_classes(classes, read_json(paths.halves_fingerprint).get("new_classes"))
    class_proportions(classes, read_json(paths.proportions_fingerprint)["proportions"])
    files = files_of(read_json(paths.labels_fingerprint))
    background = read_json(paths.hints_fingerprint)["background"]
    write_table(paths.given, given_labels(read_table(paths.manifest), classes, files, background))
