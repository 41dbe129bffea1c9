"""dvc.lock: what each stage last read and wrote, in the workspace or in a commit."""

import hashlib
import json
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple, Self

from coldshot.store.file_memory import FileMemory

LOCK = "dvc.lock"
# Where a merge or a rebase, under way or just done, leaves each side's dvc.lock.
REVISIONS = ("HEAD", "MERGE_HEAD", "REBASE_HEAD", "ORIG_HEAD", "HEAD^1", "HEAD^2")
IGNORED = (".DS_Store", "Thumbs.db")  # as in a project's .dvcignore


class StageRecord(NamedTuple):
    """`deps` and `outs` hold MD5 hashes by path. `params` holds the values that DVC itself watched, by dotted key."""

    deps: dict[str, str]
    outs: dict[str, str]
    params: dict[str, Any]

    @classmethod
    def of(cls, entry: Mapping[str, Any]) -> Self:
        deps, outs = ({f["path"]: f["md5"] for f in entry.get(key, ()) if "md5" in f} for key in ("deps", "outs"))
        return cls(deps, outs, entry.get("params", {}).get("params.yaml", {}))


def read_lock(project: Path = Path(), revision: str | None = None) -> dict[str, StageRecord]:
    """By stage, as in `manifest@main`. A lock that is absent, or was left in conflict, has none."""
    if revision:
        return _parsed(git("show", f"{revision}:./{LOCK}", folder=project))
    return _parsed((project / LOCK).read_text("utf-8")) if (project / LOCK).exists() else {}


def recent_locks() -> Iterator[dict[str, StageRecord]]:
    return (read_lock(revision=revision) for revision in (None, *REVISIONS))


@lru_cache(maxsize=len(REVISIONS))
def _parsed(text: str) -> dict[str, StageRecord]:
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    with suppress(YAMLError, TypeError, KeyError):
        return {name: StageRecord.of(entry) for name, entry in YAML(typ="safe").load(text)["stages"].items()}
    return {}


def git(*arguments: str, folder: Path = Path()) -> str:
    """What git prints, which is nothing if it fails or is not installed."""
    with suppress(FileNotFoundError):
        return subprocess.run(
            ["git", *arguments], cwd=folder, capture_output=True, encoding="utf-8", check=False
        ).stdout
    return ""


def md5_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, lambda: hashlib.md5(usedforsecurity=False)).hexdigest()


def md5_of(output: Path) -> str:
    """The hash that DVC gives a file, or a folder: that of a JSON list of its files."""
    if not output.is_dir():
        return md5_file(output)
    files = {f.relative_to(output).as_posix(): f for f in output.rglob("*") if f.is_file() and f.name not in IGNORED}
    with FileMemory(output, md5_file) as md5:
        listed = [{"md5": md5(files[name]), "relpath": name} for name in sorted(files)]
    return hashlib.md5(json.dumps(listed).encode(), usedforsecurity=False).hexdigest() + ".dir"
