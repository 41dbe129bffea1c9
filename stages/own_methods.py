"""Run the project's own methods: each file methods/NAME.py."""

from typing import TYPE_CHECKING

from coldshot.classifier.scores import ScoreTable
from coldshot.errors import ColdshotError
from coldshot.files import read_json
from coldshot.project import layout
from coldshot.project.classifiers import project_tasks
from coldshot.project.layout import DatasetPaths
from coldshot.project.own_methods import OwnMethod, own_method_hashes, own_method_names

if TYPE_CHECKING:
    from coldshot.config.params import Params

READS = ("fewshot.settings", "fewshot.shots", "fewshot.seeds")


def run(paths: DatasetPaths, params: Params) -> None:
    recorded, table = read_json(layout.METHODS_FINGERPRINT), ScoreTable()
    if methods := {name: OwnMethod(name) for name in own_method_names()}:
        tasks = project_tasks(paths, params.fewshot)
        for name, method in methods.items():
            tasks.run(name, method, recorded["params"].get(name) or {}, halves=True)
        table = tasks.table
    if own_method_hashes() != recorded["files"]:
        raise ColdshotError(f"The files in {layout.OWN_METHODS} changed during this run. Run `dvc repro` again.")
    table.write(paths.scores("own_methods"))
