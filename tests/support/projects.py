"""Driving a project through the real `coldshot`, `dvc` and `git` commands."""

import csv
import json
import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from ruamel.yaml import YAML


@dataclass
class Run:
    output: str

    @property
    def stages(self):
        """The stages that DVC found changed, whether it then ran them or took them from its run-cache."""
        return {a or b for a, b in re.findall(r"Running stage '(.+)':|Stage '(.+)' is cached", self.output)}

    def work(self, store, dataset="main"):
        """(encoded, reused) for the store of "image" or "prompt" vectors."""
        found = re.search(rf"{dataset}.{store}_vectors: encoded (\d+), reused (\d+)", self.output)
        return found and (int(found[1]), int(found[2]))


class Project:
    """A home for one user: `project/`, their data, and their own pool."""

    commands: ClassVar = [str(Path(sys.executable).parent)]  # the folders that come first on PATH

    def __init__(self, home):
        self.home, self.root = home, home / "project"

    def copy_to(self, home):
        shutil.copytree(self.home, home, symlinks=True, dirs_exist_ok=True)
        return Project(home)

    def run(self, *command, fails=False, torch=True, cwd=None, **variables):
        """With torch=False, importing torch or transformers is an error: no model can load."""
        env = os.environ | {
            "PATH": os.pathsep.join([*self.commands, os.environ["PATH"]]),
            "COLDSHOT_CACHE_DIR": str(self.home / "user-cache"),
            "DVC_SITE_CACHE_DIR": str(self.home / "dvc-site"),
            "GIT_CONFIG_GLOBAL": os.devnull,
            "COLUMNS": "400",
        }
        env |= {name: str(value) for name, value in variables.items()}
        if not torch:
            (traps := self.home / "no-torch").mkdir(exist_ok=True)
            for module in ("torch", "transformers"):
                (traps / f"{module}.py").write_text(f"raise SystemExit('{module} was imported')")
            env["PYTHONPATH"] = os.pathsep.join(filter(None, [str(traps), env.get("PYTHONPATH")]))
        done = subprocess.run(
            [str(word) for word in command],
            cwd=cwd or self.root,
            env=env,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=900,
        )
        assert (done.returncode != 0) == fails, done.stdout
        assert "Traceback" not in done.stdout, done.stdout
        return Run(done.stdout)

    def init(self, *flags, **options):
        return self.run("coldshot", "init", "project", *flags, cwd=self.home, **options)

    def repro(self, *flags, **options):
        return self.run("dvc", "repro", *flags, **options)

    def commit(self):
        self.run("git", "config", "user.name", "A Tester")
        self.run("git", "config", "user.email", "tester@example.org")
        self.run("git", "add", "--all")
        self.run("git", "commit", "--allow-empty", "--message", "Results")

    def set(self, key, value):
        yaml = YAML()
        params = block = yaml.load(self.root / "params.yaml")
        *parents, last = key.split(".")
        for parent in parents:
            block = block[parent]
        block[last] = value
        yaml.dump(params, self.root / "params.yaml")

    def metrics(self, dataset="main"):
        return json.loads((self.root / "results" / dataset / "metrics.json").read_text())

    def lock(self):
        return YAML(typ="safe").load(self.root / "dvc.lock")["stages"]

    def table(self, name="predictions", dataset="main"):
        with (self.root / "results" / dataset / f"{name}.csv").open(encoding="utf-8", newline="") as file:
            return list(csv.DictReader(file))
