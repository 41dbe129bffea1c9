"""`coldshot classify` and `coldshot export`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from coldshot.commands import layout_flags as flags
from coldshot.commands.hand_over import Link
from coldshot.commands.suggest import Dataset
from coldshot.errors import ColdshotError, plain_errors


def classify(
    path: Annotated[str, typer.Argument(metavar="PATH", help="One image, or anything that `init --images` takes.")],
    classes: Annotated[
        str | None,
        typer.Option(
            help="Names, as in glass,metal; a class file; or a preset. Without it, the folders or examples name them."
        ),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(help="The .csv, .tsv or .parquet file to write. Without it, CSV is printed.")
    ] = None,
    sort: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Copy the images into a folder for each class, in a new folder.")
    ] = None,
    link: Link = False,
    model: Annotated[str | None, typer.Option(help="A name on the Hugging Face Hub, or a folder.")] = None,
    examples: Annotated[str | None, typer.Option(help="Labelled images to learn from, such as class folders.")] = None,
    examples_split: Annotated[str | None, typer.Option(help="The split of those to learn from, if not train.")] = None,
    templates: Annotated[str | None, typer.Option(help="auto, general, small, openai or a file.")] = None,
    descriptions: Annotated[str | None, typer.Option(help="Sentences for each class, as for `init`.")] = None,
    domain: Annotated[str | None, typer.Option(help='What the images are, such as "satellite images".')] = None,
    background: Annotated[
        list[str] | None, typer.Option(help="A name for what is none of the classes. It may be repeated.")
    ] = None,
    views: Annotated[
        list[str] | None,
        typer.Option(help="A further view, such as flipped, as in confidence.views. It may be repeated."),
    ] = None,
    precision: Annotated[str | None, typer.Option(help="fast or exact.")] = None,
    transductive: Annotated[
        bool | None,
        typer.Option(
            "--transductive/--alone",
            help="Learn from the images to label too, or answer each alone. Only --classifier is alone by default.",
        ),
    ] = None,
    detail: Annotated[
        bool | None,
        typer.Option(help="Learn from the model's inner layers too. On, unless the pool has the images without them."),
    ] = None,
    classifier: Annotated[Path | None, typer.Option(help="Apply a file that `coldshot export` wrote.")] = None,
    unlabelled: flags.Unlabelled = False,
    folders: flags.Folders = None,
    metadata: flags.Metadata = None,
    label_column: flags.LabelColumn = None,
    numbered_from: flags.NumberedFrom = None,
) -> None:
    """Label images in one go, without DVC, through the same pool and methods."""
    from coldshot.api.classify import Destinations, classify_source
    from coldshot.sources.source import Choices

    with plain_errors():
        named = {"examples": examples, "templates": templates, "descriptions": descriptions, "domain": domain}
        named |= {"precision": precision, "examples_split": examples_split}
        options: dict[str, Any] = {k: v for k, v in (named | {"background": background, "views": views}).items() if v}
        options |= {} if numbered_from is None else {"numbered_from": numbered_from}
        if classifier and (given := [*options, *["classes"] * bool(classes)]):
            raise ColdshotError(
                f"A saved classifier has its own classes and settings. Leave out --{given[0].replace('_', '-')}."
            )
        classify_source(
            path,
            classes,
            Destinations(out, sort, link),
            model,
            classifier,
            transductive,
            detail,
            Choices(not unlabelled, folders, metadata, label_column),
            options,
        )


def export(
    out: Annotated[str, typer.Argument(metavar="FILE", help="The file to write, such as pets.safetensors.")],
    name: Dataset = None,
    method: Annotated[
        str | None,
        typer.Option(help="zero_shot, few_shot, transductive or semi_supervised, in place of predict.method."),
    ] = None,
) -> None:
    """Save the project's classifier, for `coldshot classify --classifier` or Python."""
    from coldshot.api.project import Project

    with plain_errors():
        classifier = Project().dataset(name).classifier(method)
        classifier.save(out)
    print(f"Saved {classifier.method} to {out}.")
