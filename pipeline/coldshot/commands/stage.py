"""`coldshot stage`."""

from typing import Annotated

import typer

from coldshot.errors import plain_errors


def stage(
    name: Annotated[str, typer.Argument(metavar="NAME", help="As in dvc.yaml.")],
    dataset: Annotated[str | None, typer.Argument(metavar="[DATASET]", help="If the project has several.")] = None,
) -> None:
    """Run one stage of the pipeline. `dvc repro` does this for you."""
    from coldshot.project.stage import run_stage

    with plain_errors():
        run_stage(name, dataset)
