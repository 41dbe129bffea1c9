"""`coldshot sort` and `coldshot tasks`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from coldshot.commands.suggest import Dataset
from coldshot.errors import plain_errors

Link = Annotated[bool, typer.Option("--link", help="Sort symbolic links to the images, in place of copies.")]


class Only(StrEnum):
    ACCEPTED = "accepted"


def sort(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")],
    link: Link = False,
    only: Annotated[Only | None, typer.Option(help="Only your own labels, and those that an audit accepts.")] = None,
    name: Dataset = None,
) -> None:
    """Copy the images into a folder for each class, with the unsure and the strays set apart."""
    from coldshot.api.project import Project

    with plain_errors():
        print(Project().dataset(name).sort(folder, link=link, only=only))


def tasks(
    out: Annotated[Path, typer.Argument(metavar="FILE", help="The .json file to write.")],
    prefix: Annotated[
        str | None, typer.Option(help="What comes before an image's path in its URL, as in s3://bucket/photos/.")
    ] = None,
    name: Dataset = None,
) -> None:
    """Write the predictions as tasks for Label Studio, whose export comes back as a label file."""
    from coldshot.api.project import Project

    with plain_errors():
        print(Project().dataset(name).tasks(out, prefix=prefix))
