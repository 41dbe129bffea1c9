"""`coldshot cache`: care of the pool."""

import typer

app = typer.Typer(help="Show, verify, compact or trim the pool.")
