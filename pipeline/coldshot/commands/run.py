"""`coldshot run`."""

import logging
import os
import sys
import sysconfig
from contextlib import redirect_stdout

from coldshot.errors import plain_errors
from coldshot.project import layout


def run() -> None:
    """Run `dvc repro`, and show only the progress, any errors and the answer."""
    from dvc.cli import main

    from coldshot.files import read_json
    from coldshot.project.answer import print_answer
    from coldshot.project.params import project_params

    def written(paths: layout.DatasetPaths) -> int | None:
        return paths.metrics.stat().st_mtime_ns if paths.metrics.exists() else None

    with plain_errors():
        before = {paths: written(paths) for paths in map(layout.DatasetPaths, project_params().datasets)}
        logging.getLogger("dvc").setLevel(logging.WARNING)  # `dvc repro --quiet` would hide DVC's own errors too
        os.environ["PATH"] = os.pathsep.join([os.environ.get("PATH", ""), sysconfig.get_path("scripts")])
        with redirect_stdout(None):  # DVC's advice on git; the stages write to the real output
            status = main(["repro"])
        if status:
            sys.exit(status)
        for paths, moment in before.items():
            if written(paths) == moment:  # nothing ran that would have told it
                print_answer(paths, read_json(paths.metrics))
