"""`coldshot results`."""

from coldshot import layout
from coldshot.errors import plain_errors


def results() -> None:
    """Print the results of the project in this folder, and where they are."""
    from coldshot.params import load_params
    from coldshot.report.summary import print_summary

    with plain_errors():
        for name in load_params(layout.PARAMS).datasets:
            print_summary(layout.DatasetPaths(name))
