"""Keeping what a person has written into results/. DVC deletes a stage's outputs before it runs the stage."""

import re
import shutil
from collections.abc import Collection
from itertools import count
from pathlib import Path

from coldshot.console import say
from coldshot.files import read_text, replacing
from coldshot.project import layout
from coldshot.project.layout import PIPELINE
from coldshot.store.dvc.cache import cached_copy
from coldshot.store.dvc.lock import md5_file, read_lock
from coldshot.store.file_memory import FileMemory

UNTOUCHED = ("metrics.json", "changes.json")  # git tracks these
EDITABLE = (".csv", ".json")


def keep_edited_results(datasets: Collection[str]) -> None:
    """Copy aside each table that a run would replace, unless a run wrote it."""
    declared = set(re.findall(r"(?m)^ +- (results/[^\s:]+)", read_text(PIPELINE)))
    recorded = {md5 for record in read_lock().values() for md5 in record.outs.values()}
    with FileMemory(layout.RESULTS, md5_file) as md5_of:
        for output in sorted({Path(path.replace("${key}", name)) for path in declared for name in datasets}):
            for file in sorted(output.rglob("*")) if output.is_dir() else [output]:
                if file.suffix in EDITABLE and file.name not in UNTOUCHED and file.is_file():
                    md5 = md5_of(file)
                    if md5 not in recorded and not cached_copy(file, md5).has(""):
                        _copy_aside(file, output.parent)


def _copy_aside(file: Path, folder: Path) -> None:
    names = (folder / f"{file.stem}.edited-{number}{file.suffix}" for number in count(1))
    copy = next(name for name in names if not name.exists() or name.read_bytes() == file.read_bytes())
    with replacing(copy) as draft:
        shutil.copyfile(file, draft)
    say(f"{file} has been edited, and a run replaces it. Your version is kept as {copy}.")
