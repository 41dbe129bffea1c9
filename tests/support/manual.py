"""Running the commands that docs/teams.md gives."""

import re
import shlex
from string import Template

from samples import CHECKOUT

DOCS = CHECKOUT / "docs"


def commands(heading, block=0, **values):
    section = (DOCS / "teams.md").read_text().split(f"\n## {heading}\n")[1].split("\n## ")[0]
    lines = re.findall(r"```sh\n(.*?)```", section, re.DOTALL)[block].splitlines()
    return [[Template(word).substitute(values) for word in shlex.split(line)] for line in lines]


def follow(project, lines, stages=(), **options):
    """Each command's run. With `stages`, `dvc repro` goes no further than those, which saves time."""
    runs = []
    for words in lines:
        if words[0] == "export":
            options |= [words[1].split("=", 1)]
        else:
            runs.append(project.run(*words, *(stages if words == ["dvc", "repro"] else ()), **options))
    return runs
