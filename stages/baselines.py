"""Run the published methods that `predict.baselines` names."""

from typing import TYPE_CHECKING

from coldshot.classifier.scores import ScoreTable
from coldshot.console import say
from coldshot.methods.table import WITH_SHOTS, module_of, row_of
from coldshot.project.classifiers import project_tasks
from coldshot.project.layout import DatasetPaths

if TYPE_CHECKING:
    from coldshot.config.params import Params

READS = ("predict.baselines", "fewshot.settings", "fewshot.shots", "fewshot.seeds")


def run(paths: DatasetPaths, params: Params) -> None:
    if not params.predict.baselines:
        return ScoreTable().write(paths.scores("baselines"))
    tasks = project_tasks(paths, params.fewshot)
    for method in map(row_of, params.predict.baselines):
        if method.group == WITH_SHOTS and not tasks.has_shots:
            say(f"{method.name} is left out: it needs shots.")
        else:
            tasks.run(method.name, module_of(method), {}, halves=False)
    return tasks.table.write(paths.scores("baselines"))
