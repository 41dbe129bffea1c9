"""The `coldshot` command."""

import typer

from coldshot.commands import cache, classify, hand_over, init, results, review, run, stage, suggest, upgrade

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
    review.review,
    suggest.suggest,
    hand_over.sort,
    hand_over.tasks,
    classify.export,
    upgrade.upgrade,
):
    app.command()(command)
app.add_typer(cache.app, name="cache")
app.command()(stage.stage)
