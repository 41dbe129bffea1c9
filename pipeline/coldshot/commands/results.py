"""`coldshot results`."""

from coldshot.errors import plain_errors
from coldshot.project import layout


def results() -> None:
    """Print the results of the project in this folder, and where they are."""
    from coldshot.config.params import load_params
    from coldshot.project.summary import print_side_by_side, print_summary

    with plain_errors():
        datasets = [layout.DatasetPaths(name) for name in load_params(layout.PARAMS).datasets]
        for paths in datasets:
            print_summary(paths)
        print_side_by_side(datasets)
