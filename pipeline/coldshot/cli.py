"""The `coldshot` command."""

import typer

from coldshot.commands import cache, init, results

app = typer.Typer(
    help="Label images with CLIP-like models, encoding each image and text once.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command()(init.init)
app.command()(results.results)
app.add_typer(cache.app, name="cache")
