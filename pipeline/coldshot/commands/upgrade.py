"""`coldshot upgrade`."""

from pathlib import Path
from typing import Annotated

import typer

from coldshot.errors import plain_errors


def upgrade(
    folder: Annotated[Path, typer.Argument(metavar="[DIR]", help="The project.")] = Path(),
) -> None:
    """Bring a project's pipeline up to the installed release, keeping your params and your own stages."""
    from coldshot.project.params import project_params
    from coldshot.project.upgrade import upgrade_project

    with plain_errors():
        notes = upgrade_project(folder)
        print("\n".join([*notes, "Next: dvc repro"]) if notes else "The project is up to date.")
        project_params(folder)
