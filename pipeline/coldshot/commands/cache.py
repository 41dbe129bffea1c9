"""`coldshot cache`: care of the pool."""

from typing import TYPE_CHECKING, Annotated

import typer

from coldshot.errors import ColdshotError, plain_errors

if TYPE_CHECKING:
    from coldshot.store.pool.maintenance import Contents

app = typer.Typer(help="Show, verify, compact or trim the pool.")


@app.callback(invoke_without_command=True)
def _default(context: typer.Context) -> None:
    if not context.invoked_subcommand:
        show()


@app.command()
def show() -> None:
    """List what the pool holds, by model. `coldshot cache` alone does the same."""
    from rich.console import Console
    from rich.filesize import decimal
    from rich.table import Column, Table

    from coldshot.store.pool.maintenance import SHORT_ID

    with plain_errors():
        contents = _contents()
        numbers = (Column(name, justify="right", no_wrap=True) for name in ("vectors", "files", "size"))
        words = (Column(name, no_wrap=True) for name in ("id", "precision", "kind"))
        table = Table(Column("model", overflow="fold"), *words, *numbers, box=None, pad_edge=False)
        for name, (model, *tier), vectors, files, size in contents.holdings():
            table.add_row(name, model[:SHORT_ID], *tier, f"{vectors:,}", f"{files:,}", decimal(size))
        if table.rows:
            Console(markup=False, emoji=False).print(table)
        print(f"{contents.location}: {_amount(contents)}, and {len(contents.replies):,} language-model replies")


@app.command()
def verify() -> None:
    """Check every vector and reply. Damaged ones are named and dropped, and the exit status is then 1."""
    with plain_errors():
        contents = _contents()
        if damaged := contents.verify():
            raise ColdshotError(f"{len(damaged)} of the pool's files were damaged. A run that needs them mends that.")
        print(f"All is sound: {_amount(contents)}, and {len(contents.replies):,} replies.")


@app.command()
def compact() -> None:
    """Join small files and drop second copies. Others may use the pool meanwhile."""
    with plain_errors():
        (before := _contents()).compact()
        print(f"Compacted {_amount(before)} to {_amount(_contents())}.")


@app.command()
def remove(
    model: Annotated[str, typer.Argument(help="A name or an id that `coldshot cache` shows.")],
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
) -> None:
    """Remove one model's vectors from the pool. Stage outputs keep theirs."""
    with plain_errors():
        contents = _contents()
        identity = contents.find_model(model)
        count = sum(held.vectors for held in contents.holdings() if held.shelf.model == identity)
        if not yes:
            typer.confirm(f"Remove {count:,} vectors of {model} from {contents.location}?", abort=True)
        _contents().remove(identity)  # listed again, since a merge may have moved them meanwhile
        print(f"Removed {count:,} vectors of {model}.")


def _contents() -> Contents:
    from coldshot.store.pool.maintenance import Contents
    from coldshot.store.pool.pool import Pool

    return Contents(Pool())


def _amount(contents: Contents) -> str:
    from rich.filesize import decimal

    return f"{decimal(sum(one.size for one in contents.segments))} of vectors in {len(contents.segments):,} files"
