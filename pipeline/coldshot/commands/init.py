"""`coldshot init`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from coldshot.errors import plain_errors


def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where to make the project.")],
    images: Annotated[
        Path, typer.Option(help="A folder (splits, class folders, or flat and unlabelled), Parquet, or a split JSON.")
    ],
    classes: Annotated[
        str | None,
        typer.Option(help="A file with one name a line, a table with the columns id and name, or a preset: imagenet."),
    ] = None,
    hierarchy: Annotated[
        str | None, typer.Option(help="A table with the columns class, parent and children, in place of WordNet's.")
    ] = None,
    descriptions: Annotated[
        str | None, typer.Option(help="Sentences for each class, as JSON, YAML or .pt, or a table of attributes.")
    ] = None,
    templates: Annotated[
        str | None,
        typer.Option(help="general, small, openai, a file with one a line, or CLIP_benchmark's FILE.json#KEY."),
    ] = None,
    model: Annotated[str | None, typer.Option(help="A name on the Hugging Face Hub, or a folder.")] = None,
    name: Annotated[str, typer.Option(help="The dataset's name in params.yaml and under results/.")] = "main",
    unlabelled: Annotated[bool, typer.Option("--unlabelled", help="The subfolders are not classes.")] = False,
) -> None:
    """Make a project, with git and DVC, for your own images."""
    from coldshot.scaffold import init_project

    with plain_errors():
        init_project(
            folder,
            name=name,
            images=images,
            files={"classes": classes, "hierarchy": hierarchy, "descriptions": descriptions},
            templates=templates,
            model=model,
            labelled=not unlabelled,
        )
    print(f"Made a project in {folder}. Next:\n\n  cd {shlex.quote(str(folder))}\n  dvc repro\n  coldshot results")
