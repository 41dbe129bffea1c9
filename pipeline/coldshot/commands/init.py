"""`coldshot init`."""

import os
import shlex
import subprocess
from pathlib import Path
from typing import Annotated

import typer

from coldshot.commands import layout_flags as flags
from coldshot.errors import plain_errors


def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where to make the project.")],
    images: Annotated[
        str,
        typer.Option(
            help="A folder (splits, class folders, or flat and unlabelled), a zip or tar, a table of paths, Parquet "
            "files or CoOp's split JSON: a path, a quoted glob or brace range, or a URL."
        ),
    ],
    classes: Annotated[
        str | None,
        typer.Option(
            help="Names, as in glass,metal; a file with one name a line; a table with the columns id and name; "
            "or a preset: imagenet."
        ),
    ] = None,
    hierarchy: Annotated[
        str | None, typer.Option(help="A table with the columns class, parent and children, in place of WordNet's.")
    ] = None,
    descriptions: Annotated[
        str | None, typer.Option(help="Sentences for each class, as JSON, YAML or .pt, or a table of attributes.")
    ] = None,
    templates: Annotated[
        str | None,
        typer.Option(help="auto, general, small, openai, a file with one a line, or CLIP_benchmark's FILE.json#KEY."),
    ] = None,
    model: Annotated[str | None, typer.Option(help="A name on the Hugging Face Hub, or a folder.")] = None,
    domain: Annotated[str | None, typer.Option(help='What the images are, such as "satellite images".')] = None,
    name: Annotated[str, typer.Option(help="The dataset's name in params.yaml and under results/.")] = "main",
    background: Annotated[
        list[str] | None, typer.Option(help="A name for what is none of the classes. It may be repeated.")
    ] = None,
    unlabelled: flags.Unlabelled = False,
    split: Annotated[str | None, typer.Option(help="The split to label, if not test or val.")] = None,
    holdout: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="Without a train split, take N images of each class as shots, unscored."),
    ] = None,
    folders: flags.Folders = None,
    metadata: flags.Metadata = None,
    label_column: flags.LabelColumn = None,
    numbered_from: flags.NumberedFrom = None,
) -> None:
    """Make a project, with git and DVC, for your own images."""
    from coldshot.project.init import init_project

    with plain_errors():
        init_project(
            folder,
            name=name,
            images=images,
            files={"classes": classes, "hierarchy": hierarchy, "descriptions": descriptions},
            templates=templates,
            model=model,
            labelled=not unlabelled,
            holdout=holdout,
            domain=domain,
            background=background or None,
            split=split,
            folders=folders,
            metadata=metadata,
            label_column=label_column,
            numbered_from=numbered_from,
        )
    quoted = subprocess.list2cmdline([folder]) if os.name == "nt" else shlex.quote(str(folder))
    print(f"Made a project in {folder}. Next:\n\n  cd {quoted}\n  coldshot run    # or: dvc repro")
