"""The copies of stage outputs in DVC's cache. Importing DVC is slow, so only rare paths come here."""

import hashlib
import json
import shutil
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from coldshot.console import say

LOCK = "dvc.lock"
# Where a merge or a rebase, under way or just done, leaves each side's dvc.lock.
REVISIONS = ("HEAD", "MERGE_HEAD", "REBASE_HEAD", "ORIG_HEAD", "HEAD^1", "HEAD^2")


class Cached(NamedTuple):
    """An output, and the place in the cache of each of its files. An object may be absent."""

    output: Path
    files: dict[str, Path]

    def has(self, name: str) -> bool:
        return name in self.files and self.files[name].exists()

    def evict_damaged(self) -> bool:
        """Remove the objects that do not match their names, and tell if there was any."""
        damaged = [file for file in self.files.values() if file.exists() and not _is_sound(file)]
        _delete(damaged)
        return bool(damaged)


def earlier_outputs(output: Path) -> Iterator[Cached]:
    """The folder that DVC deleted before this run, and then those of its name in other datasets and recent commits."""
    seen = set()
    with _repository() as repo:
        for outs in _locks(repo, REVISIONS) if repo else ():
            for path, md5 in sorted(outs.items(), key=lambda out: out[0] != output.resolve()):
                if path.name == output.name and md5 not in seen:
                    seen.add(md5)
                    yield _cached(repo, path, md5)


def evict(damaged: Path) -> None:
    """Remove the output that holds a damaged file. DVC trusts its cache, and would put a damaged object back."""
    cached = _holding(damaged)
    if not cached.evict_damaged():  # the damage may have been committed under its own hash
        _delete(cached.files.values())
    if cached.output.is_dir():
        _delete(file for file in cached.output.rglob("*") if file.is_file())
        shutil.rmtree(cached.output)
    else:
        _delete([cached.output])


def evict_damaged_listings(listings: Iterable[Path] | None = None) -> None:
    """DVC lists a folder's files in an object, and stumbles over a damaged one before that folder's stage can run.

    By default, check all in the cache's usual place, which spares importing DVC.
    """
    for listing in listings or Path(".dvc/cache/files/md5").glob("*/*.dir"):
        if listing.exists() and not _is_sound(listing):
            say(f"{listing}, the list of an output's files, is damaged, and has been removed from DVC's cache.")
            _delete([listing])


def _holding(path: Path) -> Cached:
    """The output at or above a path, by dvc.lock."""
    with _repository() as repo:
        for outs in _locks(repo, ()) if repo else ():
            for output, md5 in outs.items():
                if path.resolve().is_relative_to(output):
                    return _cached(repo, output, md5)
    return Cached(path, {})


@contextmanager
def _repository() -> Iterator[Any]:
    from dvc.exceptions import DvcException
    from dvc.repo import Repo

    try:
        repo = Repo()
    except DvcException:  # a stage run by hand, outside DVC
        yield None
    else:
        with repo:
            yield repo


def _locks(repo: Any, revisions: Iterable[str]) -> Iterator[dict[Path, str]]:
    """Each output's hash by this folder's dvc.lock, and then by that of each revision that has another."""
    from ruamel.yaml import YAML

    texts = set()
    for revision in (None, *revisions):
        outs = {}
        with suppress(Exception):  # no such revision, no git, no lock in it, or a conflict committed by mistake
            if revision:
                inside = Path.cwd().resolve().relative_to(Path(repo.scm.root_dir).resolve()) / LOCK
                text = repo.scm.get_fs(repo.scm.resolve_rev(revision)).cat_file(f"/{inside.as_posix()}")
            else:
                text = Path(LOCK).read_bytes()
            if text not in texts:
                texts.add(text)
                stages = YAML(typ="base").load(text)["stages"].values()
                listed = [out for stage in stages for out in stage.get("outs", ())]
                outs = {Path(out["path"]).resolve(): out["md5"] for out in listed if "md5" in out}
        yield outs


def _cached(repo: Any, output: Path, md5: str) -> Cached:
    def place(name: str) -> Path:
        return Path(repo.cache.local.oid_to_path(name))

    if not md5.endswith(".dir"):
        return Cached(output, {"": place(md5)})
    evict_damaged_listings([place(md5)])
    listed = json.loads(place(md5).read_bytes()) if place(md5).exists() else []
    return Cached(output, {file["relpath"]: place(file["md5"]) for file in listed})


def _is_sound(cached: Path) -> bool:
    with cached.open("rb") as file:
        md5 = hashlib.file_digest(file, lambda: hashlib.md5(usedforsecurity=False)).hexdigest()
    return md5 == cached.parent.name + cached.stem


def _delete(files: Iterable[Path]) -> None:
    for file in list(files):
        if file.exists():
            file.chmod(file.stat().st_mode | stat.S_IWUSR)  # Windows deletes no read-only file
        file.unlink(missing_ok=True)
