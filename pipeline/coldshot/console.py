"""Notes and progress bars. Both go to stderr, so that a caller's stdout stays its own."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

LOG_EVERY_SECONDS = 15


_said: list[set[str]] = []  # what each open `without_repeats` has heard


def say(message: str) -> None:
    if not any(message in heard for heard in _said):
        print(message, file=sys.stderr, flush=True)
    for heard in _said:
        heard.add(message)


@contextmanager
def without_repeats() -> Iterator[None]:
    """For a server, which reads the same files again and again."""
    _said.append(set())
    try:
        yield
    finally:
        _said.pop()


@contextmanager
def progress(what: str, total: int) -> Iterator[Callable[[int], None]]:
    """Yield a function that advances a bar. A log, which cannot redraw one, gets a line now and then."""
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    console = Console(stderr=True)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    # A bar takes over sys.stdout and sys.stderr while it lasts, which several threads cannot do at once.
    drawn = console.is_terminal and threading.current_thread() is threading.main_thread()
    with Progress(*columns, console=console, transient=True, disable=not drawn) as bar:
        task = bar.add_task(what, total=total)
        logged = time.monotonic()

        def advance(steps: int) -> None:
            nonlocal logged
            bar.advance(task, steps)
            if bar.disable and time.monotonic() - logged > LOG_EVERY_SECONDS:
                console.print(bar.make_tasks_table(bar.tasks))
                logged = time.monotonic()

        yield advance
