"""`coldshot suggest`."""

from pathlib import Path
from typing import Annotated

import typer

from coldshot.errors import plain_errors
from coldshot.project import layout

Dataset = Annotated[str | None, typer.Option(help="The dataset, if the project has several.")]


def suggest(
    count: Annotated[
        int | None,
        typer.Option("--count", "-n", min=1, help="How many images. Two for each class, or 300 for an audit."),
    ] = None,
    audit: Annotated[bool, typer.Option("--audit", help="Draw a random sample, to calibrate the confidence.")] = False,
    name: Dataset = None,
    out: Annotated[Path | None, typer.Option(help="Where to write the CSV, in place of labels/<name>/.")] = None,
) -> None:
    """Pick the images most worth labelling, and write a CSV to fill in."""
    from coldshot.api.suggest import suggest
    from coldshot.project.params import project_params

    with plain_errors():
        params = project_params()
        suggest(layout.DatasetPaths(layout.choose_dataset(name, params.datasets)), params, count, audit, out)
