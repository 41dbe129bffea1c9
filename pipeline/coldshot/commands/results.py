"""`coldshot results`."""

from typing import Annotated

import typer

from coldshot.errors import ColdshotError, plain_errors
from coldshot.project import layout


def results(
    every: Annotated[bool, typer.Option("--all", help="Compare every method and confidence score too.")] = False,
) -> None:
    """Print the results of the project in this folder, and where they are."""
    from coldshot.files import read_json
    from coldshot.project.answer import print_answer
    from coldshot.project.comparison import print_comparison, print_side_by_side
    from coldshot.project.fresh import StaleError, require_fresh
    from coldshot.project.params import project_params

    with plain_errors():
        params, metrics, stale = project_params(), {}, []
        for paths in map(layout.DatasetPaths, params.datasets):
            if not paths.metrics.exists():
                print(f"\n{paths.name}: no results yet. Run `dvc repro`.")
                continue
            try:
                require_fresh(paths, params, paths.metrics)
            except StaleError as error:
                stale.append(f"{paths.name}: {error}")
                continue
            metrics[paths.name] = read_json(paths.metrics)
            print_answer(paths, metrics[paths.name])
            if every:
                print_comparison(metrics[paths.name])
        if every:
            print_side_by_side(metrics)
        if stale:
            raise ColdshotError("\n".join(stale))
