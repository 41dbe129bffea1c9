"""The copies of stage outputs in DVC's cache. Importing DVC is slow, so only rare paths come here."""

import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory


@contextmanager
def previous_output(output: Path) -> Iterator[Path | None]:
    """Yield a copy of the folder that DVC deleted before this run, which dvc.lock still names, if it is cached."""
    _, objects = _cached_files(output)
    if not objects or not all(cached.exists() for cached in objects.values()):
        yield None
        return
    with TemporaryDirectory(dir=output.parent, prefix=".previous-") as folder:
        for name, cached in objects.items():
            (copy := Path(folder, name)).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(cached, copy)
        yield Path(folder)


def evict(damaged: Path) -> None:
    """Remove the output that holds a damaged file. DVC trusts its cache, and would put a damaged object back."""
    output, objects = _cached_files(damaged)
    files = [file for file in output.rglob("*") if file.is_file()] if output.is_dir() else [output]
    for file in [*files, *objects.values()]:
        if file.exists():
            file.chmod(file.stat().st_mode | stat.S_IWUSR)  # Windows deletes no read-only file
        file.unlink(missing_ok=True)
    if output.is_dir():
        shutil.rmtree(output)


def _cached_files(path: Path) -> tuple[Path, dict[Path, Path]]:
    """The output at or above a path, and where the cache keeps each of its files, by dvc.lock."""
    from dvc.exceptions import DvcException
    from dvc.repo import Repo

    try:
        with Repo() as repo:
            for out in repo.index.outs:
                if path.resolve().is_relative_to(Path(out.fs_path).resolve()) and out.hash_info:
                    listing = (out.get_obj() or ()) if out.hash_info.isdir else [((), None, out.hash_info)]
                    objects = {Path(*parts): Path(out.cache.oid_to_path(info.value)) for parts, _, info in listing}
                    return Path(out.fs_path), objects
    except DvcException:  # a stage run by hand, outside DVC
        pass
    return path, {}
