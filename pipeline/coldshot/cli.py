"""The `coldshot` command."""

import typer

from coldshot.commands import cache, classify, init, results, run, stage, suggest, upgrade

app = typer.Typer(
    help="Label images with CLIP-like models, encoding each image and text once.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for command in (
    init.init,
    run.run,
    results.results,
    classify.classify,
    suggest.suggest,
    classify.export,
    upgrade.upgrade,
):
    app.command()(command)
app.add_typer(cache.app, name="cache")
app.command()(stage.stage)
