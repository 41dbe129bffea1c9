"""The flags that settle an unclear layout, which `init` and `classify` share."""

from typing import Annotated

import typer

PANEL = "Where the layout is unclear"

Unlabelled = Annotated[
    bool, typer.Option("--unlabelled", help="The subfolders are not classes, and no label file is read.")
]
Folders = Annotated[
    str | None,
    typer.Option(help="What each level of folders is: split, class or any, as in any/class.", rich_help_panel=PANEL),
]
Metadata = Annotated[
    str | None, typer.Option(help="The label file among the images, as a name or a quoted glob.", rich_help_panel=PANEL)
]
LabelColumn = Annotated[str | None, typer.Option(help="The column that holds the labels.", rich_help_panel=PANEL)]
NumberedFrom = Annotated[
    int | None,
    typer.Option(min=0, metavar="N", help="The label of the class list's first line: 0 or 1.", rich_help_panel=PANEL),
]
