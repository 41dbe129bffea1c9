"""`coldshot review`."""

from typing import Annotated

import typer

from coldshot.commands.suggest import Dataset
from coldshot.console import say, without_repeats
from coldshot.errors import plain_errors
from coldshot.project import layout


def review(
    name: Dataset = None,
    port: Annotated[int | None, typer.Option(min=0, max=65535, help="Without it, 8737 or any that is free.")] = None,
    browser: Annotated[bool, typer.Option(help="Open the page in the browser.")] = True,
    by: Annotated[str | None, typer.Option(help="Your name, for the label file. Without it, your login.")] = None,
) -> None:
    """Check and correct the labels in the browser, while the classifier learns from you."""
    from coldshot.project.classifiers import require_fresh_for_labelling
    from coldshot.project.params import project_params
    from coldshot.review.server import listen, serve
    from coldshot.review.session import Session

    with plain_errors(), without_repeats():
        params = project_params()
        require_fresh_for_labelling(paths := layout.DatasetPaths(layout.choose_dataset(name, params.datasets)), params)
        with listen(port) as listening:
            session = Session(paths, params, by)
            if not session.learner.is_behind_predictions:
                say(
                    f"The page shows the guesses of `auto`, and predict.method is {params.predict.method}. "
                    "Set it to auto, or a run will give other answers for the images that you do not label."
                )
            serve(listening, session, paths, browser)
    if session.journal.file.exists():
        print(f"\nYour answers are in {session.journal.file}.\nNext: `coldshot run`, and then `coldshot sort DIR`.")
