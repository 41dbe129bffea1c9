"""A project's params, with the names of methods in them checked against those that it can run."""

import re
from collections.abc import Iterator
from pathlib import Path

from coldshot.config.params import NAME, DatasetParams, Params, llm_sets, load_params
from coldshot.errors import ColdshotError
from coldshot.methods.table import ADAPTERS, AUTO, CONTROL, METHODS, of_stage
from coldshot.project import layout
from coldshot.project.own_methods import own_method_names


def project_params(project: Path = Path()) -> Params:
    params, own = load_params(project / layout.PARAMS), own_method_names(project)
    known = [method.name for method in METHODS]
    for name, dataset in params.datasets.items():
        known += _of_further_sets(params, name, dataset)
    for name in own:
        if not re.fullmatch(NAME, name) or name in (AUTO, *known):
            raise ColdshotError(
                f"Rename {layout.OWN_METHODS / name}.py: its name is a method's already, or is not one word."
            )
    for key, names, choices in (
        ("predict.method", [params.predict.method], dict.fromkeys([AUTO, *known, *own])),
        ("predict.baselines", params.predict.baselines, of_stage("baselines")),
        ("fewshot.adapters", params.fewshot.adapters, ADAPTERS),
    ):
        if unknown := [name for name in names if name not in choices]:
            raise _fault(key, f"should be one of {', '.join(choices)}, not {unknown[0]!r}")
    if (asked := params.predict.method) in of_stage("baselines") and asked not in params.predict.baselines:
        raise _fault("predict.method", f"{asked} runs only if predict.baselines has it too")
    if strays := [name for name in params.methods if name not in own]:
        raise _fault(f"methods.{strays[0]}", f"there is no file {layout.OWN_METHODS / strays[0]}.py")
    return params


def _of_further_sets(params: Params, key: str, dataset: DatasetParams) -> Iterator[str]:
    templates, llms = dataset.templates or params.prompts.templates, list(llm_sets(params.describe))
    named = {
        "templates": list(templates) if isinstance(templates, dict) else [],
        "descriptions": [*llms, *dataset.description_sets],
    }
    for kind, names in named.items():
        for name in names[len(llms) * (kind == "descriptions") :]:
            if not re.fullmatch(NAME, name) or name == CONTROL or names.count(name) > 1:
                raise _fault(f"the {kind} of datasets.{key}", f"the name {name!r} is taken, or is not one word")
        yield from (f"{method.name}_{name}" for method in METHODS if method.for_each == kind for name in names[1:])


def _fault(key: str, fault: str) -> ColdshotError:
    return ColdshotError(f"{layout.PARAMS} is not valid:\n  {key}: {fault}")
