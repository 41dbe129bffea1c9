"""The copies of stage outputs in DVC's cache."""

import json
import shutil
import stat
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from coldshot.console import say
from coldshot.files import replacing
from coldshot.store.dvc.lock import StageRecord, md5_file, read_lock, recent_locks
from coldshot.store.file_memory import FileMemory

USUAL_CACHE = Path(".dvc/cache")
OBJECTS = "files/md5"


class Cached(NamedTuple):
    """An output, and the place in the cache of each of its files: a lone file has the name "". Any may be absent."""

    output: Path
    files: dict[str, Path]

    def has(self, name: str) -> bool:
        return name in self.files and self.files[name].exists()

    def evict_damaged(self) -> bool:
        """Remove the objects that do not match their names, and tell if there was any."""
        damaged = [file for file in self.files.values() if file.exists() and not _is_sound(file)]
        _delete(damaged)
        return bool(damaged)


def cached_copy(output: Path, md5: str) -> Cached:
    if not md5.endswith(".dir"):
        return Cached(output, {"": _object(md5)})
    _evict_damaged({(listing := _object(md5)): f"The list of the files of {output}"})
    listed = json.loads(listing.read_bytes()) if listing.exists() else []
    return Cached(output, {file["relpath"]: _object(file["md5"]) for file in listed})


def earlier_outputs(output: Path) -> Iterator[Cached]:
    """The folder that DVC deleted before this run, and then those of its name in other datasets and recent commits."""
    seen = set()
    for lock in recent_locks():
        outs = [(Path(path), md5) for record in lock.values() for path, md5 in record.outs.items()]
        for path, md5 in sorted(outs, key=lambda out: out[0].resolve() != output.resolve()):
            if path.name == output.name and md5 not in seen:
                seen.add(md5)
                yield cached_copy(path, md5)


def restore_earlier_run(stage: str, dep: Path) -> bool:
    """Put back the files that a stage wrote from a dependency with the same content, and tell if there were any."""
    for record in filter(None, (lock.get(stage) for lock in recent_locks())):
        if record.deps.get(dep.as_posix()) == md5_file(dep):
            copies = [cached_copy(Path(path), md5) for path, md5 in record.outs.items()]
            if all(not copy.evict_damaged() and copy.has("") for copy in copies):
                for copy in copies:
                    with replacing(copy.output) as draft:
                        shutil.copyfile(copy.files[""], draft)
                return True
    return False


def evict(damaged: Path) -> None:
    """Remove the output that holds a damaged file. DVC trusts its cache, and would put a damaged object back."""
    outs = ((Path(path), md5) for record in read_lock().values() for path, md5 in record.outs.items())
    holders = (cached_copy(path, md5) for path, md5 in outs if damaged.resolve().is_relative_to(path.resolve()))
    cached = next(holders, Cached(damaged, {}))
    if not cached.evict_damaged():  # the damage may have been committed under its own hash
        _delete(cached.files.values())
    if cached.output.is_dir():
        _delete(file for file in cached.output.rglob("*") if file.is_file())
        shutil.rmtree(cached.output)
    else:
        _delete([cached.output])


def evict_damaged_results(results: Path) -> None:
    """Check what DVC may put back and no stage would check: the lists of folders' files, and the files of `results`.

    Those are the ones that dvc.lock or the run-cache names. A file is read again only once it has changed.
    """
    lock = read_lock()
    if not (lock or USUAL_CACHE.exists()):
        return
    folder = USUAL_CACHE if USUAL_CACHE.exists() else _configured_cache(Path.cwd())
    outs = {out for record in lock.values() for out in record.outs.items()}
    with FileMemory(folder, _outs_of_run) as outs_of:
        outs |= {(path, md5) for run in folder.glob("runs/*/*/*") for path, md5 in json.loads(outs_of(run))}
    objects = {_place(folder, md5): (Path(path), md5) for path, md5 in outs}
    with FileMemory(folder, md5_file) as md5_of:
        _evict_damaged({at: f"The list of the files of {out}" for at, (out, _) in objects.items() if at.suffix}, md5_of)
        for at, (output, md5) in objects.items():
            if output.is_relative_to(results) and at.exists():
                _evict_damaged({f: output / name for name, f in cached_copy(output, md5).files.items()}, md5_of)


def _outs_of_run(run: Path) -> str:
    from ruamel.yaml import YAML

    with suppress(Exception):  # DVC drops a record that it cannot read
        return json.dumps(list(StageRecord.of(YAML(typ="base").load(run)).outs.items()))
    return "[]"


def _evict_damaged(objects: Mapping[Path, object], md5: Callable[[Path], str] = md5_file) -> None:
    for cached, what in objects.items():
        if cached.exists() and not _is_sound(cached, md5):
            say(f"{what} is damaged in DVC's cache, and has been removed from there. It will be made again.")
            _delete([cached])


def _object(md5: str) -> Path:
    usual = _place(USUAL_CACHE, md5)
    return usual if usual.exists() else _place(_configured_cache(Path.cwd()), md5)


def _place(folder: Path, md5: str) -> Path:
    return folder / OBJECTS / md5[:2] / md5[2:]


@cache
def _configured_cache(project: Path) -> Path:
    from dvc.repo import Repo  # slow to import, so only for what the usual place lacks

    with Repo(str(project)) as repo:
        return Path(repo.cache.local_cache_dir)


def _is_sound(cached: Path, md5: Callable[[Path], str] = md5_file) -> bool:
    return md5(cached) == cached.parent.name + cached.stem


def _delete(files: Iterable[Path]) -> None:
    for file in list(files):
        if file.exists():
            file.chmod(file.stat().st_mode | stat.S_IWUSR)  # Windows deletes no read-only file
        file.unlink(missing_ok=True)
