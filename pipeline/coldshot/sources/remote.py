"""Listing and fetching files at a URL, many at a time."""

import posixpath
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any
from urllib.parse import quote

from coldshot.sources.source import MAX_FILE_BYTES, TOO_LARGE, File
from coldshot.sources.urls import is_remote, is_web, reaching
from coldshot.threads import in_order

REQUESTS = 16
BLOCK_BYTES = 8 * 2**20
LIST_FROM = 20  # from this many files in one folder, listing it is quicker than asking for each
# What file systems call a file's version, the surest first.
VERSIONS = ("ETag", "etag", "md5Hash", "blob_id", "Last-Modified", "LastModified", "last_modified", "mtime", "created")

ANSWERS, DENIED, MISSING = "the server answers", "Permission denied", "No such file or directory"
REFUSING_STATUSES = (400, 401, 403, 404, 410)
S3_DENIALS = ("AccessDenied", "InvalidObjectState")  # the second is for an object in an archive
S3_NO_REASON = "403"  # the answer to HEAD has no body, so only a GET shows the reason


def concurrently[T, R](
    work: Callable[[T], R], items: Sequence[T], threads: int = REQUESTS, size: Callable[[T], int] = lambda _: 0
) -> Iterator[R]:
    """`map`, with only a few results held at a time, and fewer if the items' `size` in bytes is large."""
    with ThreadPoolExecutor(threads) as pool:
        yield from in_order(pool, work, items, 4 * threads, size)


def child(folder: Path, path: str) -> Path:
    """The place of a path, with forward slashes, from a folder on a disk or at a URL."""
    if not is_remote(folder):
        return folder / path
    for part in posixpath.normpath(path).split("/"):  # an object store takes `..` for a name
        folder = folder.parent if part == ".." else folder / (quote(part) if is_web(folder) else part)
    return folder


def is_folder(location: Path) -> bool:
    fs, path = _split(location)
    fs.invalidate_cache()
    info = fs.info(path)
    return bool(info["type"] == "directory" or info.get("url", "").endswith("/"))


def list_files(root: Path, depth: int | None, keep: Callable[[str], bool]) -> Iterator[File]:
    """The files under a folder, `depth` levels down at most, whose path has only names to keep."""
    _split(root)[0].invalidate_cache()
    for name, info in _below(root, everything=depth is None).items():
        if not all(part and keep(part) for part in name.split("/")):
            continue
        if info["type"] != "directory":
            yield _described(File(name, child(root, name)), info)
        elif depth != 1:
            files = list_files(child(root, name), depth and depth - 1, keep)
            yield from (file._replace(path=f"{name}/{file.path}") for file in files)


def _below(folder: Path, everything: bool) -> dict[str, Mapping[str, Any]]:
    """What a folder holds, by its path from there. If `everything` is wanted, a bucket lists all its files at once."""
    fs, path = _split(folder)
    path = path.rstrip("/")
    if is_web(folder):
        from coldshot.sources.web import index_entries

        names = index_entries(fs.cat_file(f"{path}/"), f"{path}/")
        return {name.rstrip("/"): {"type": "directory" if name.endswith("/") else "file"} for name in names}
    if everything:
        found = [(name, info) for name, info in fs.find(path, detail=True).items() if info.get("type") != "directory"]
    else:  # given a depth, `find` would take a folder that it cannot read for an empty one
        found = [(info["name"], info) for info in fs.ls(path, detail=True)]
    # A file whose name ends with a slash is a bucket's marker for a folder.
    kept = [(name, info) for name, info in found if info.get("type") == "directory" or not name.endswith("/")]
    return {name.removeprefix(path).strip("/"): info for name, info in kept}


def stamped(files: Sequence[File]) -> list[File]:
    """Each file at a URL with its stamp and size, or with its problem. Nothing is downloaded."""
    by_folder = defaultdict(list)
    for file in files:
        if _is_unknown(file) and not is_web(file.location):
            by_folder[file.location.parent].append(file)
    crowded = [folder for folder, found in by_folder.items() if len(found) >= LIST_FROM]
    listed = {name: info for listing in concurrently(_listing, crowded) for name, info in listing.items()}

    def stamp(file: File) -> File:
        if not _is_unknown(file):
            return file
        with reaching(file.location):
            fs, path = _split(file.location)
            try:
                return _described(file, listed.get(path) or fs.info(path))
            except Exception as error:
                return file._replace(problem=_refusal(file, error))

    return list(concurrently(stamp, files) if any(map(_is_unknown, files)) else files)


def fetch(file: File) -> bytes | str:
    """An image's bytes, or its problem."""
    with reaching(file.location):
        fs, path = _split(file.location)
        try:
            if file.size is not None:
                return TOO_LARGE if file.size > MAX_FILE_BYTES else bytes(fs.cat_file(path))
            data = bytearray()
            with opened(file, seeks=False) as stream:
                while len(data) <= MAX_FILE_BYTES and (block := stream.read(BLOCK_BYTES)):
                    data += block
            return TOO_LARGE if len(data) > MAX_FILE_BYTES else bytes(data)
        except Exception as error:
            return _refusal(file, error)


@contextmanager
def opened(file: File, seeks: bool) -> Iterator[IO[bytes]]:
    """A file on a disk or at a URL. One that is read from its start to its end is fetched in large pieces."""
    if not is_remote(file.location):
        with file.location.open("rb") as stream:
            yield stream
        return
    with reaching(file.location):
        fs, path = _split(file.location)
        # With no blocks, a web server gets one request, and need not serve ranges.
        block_size = 0 if is_web(file.location) and not seeks else BLOCK_BYTES
        with fs.open(path, "rb", block_size=block_size, cache_type="none" if seeks else "readahead") as stream:
            yield stream


def _split(location: Any) -> tuple[Any, str]:
    return location.fs, location.path


def _is_unknown(file: File) -> bool:
    return is_remote(file.location) and file.size is None and not file.problem


def _listing(folder: Path) -> dict[str, Any]:
    with reaching(folder):
        fs, path = _split(folder)
        try:
            return {info["name"]: info for info in fs.ls(path, detail=True)}
        except OSError as error:
            if isinstance(error, FileNotFoundError) or _is_denied(error):  # reading may be allowed where listing is not
                return {}
            raise


def _described(file: File, info: Mapping[str, Any]) -> File:
    if info["type"] == "directory":
        return file._replace(problem="not an image")
    version = next((info[key] for key in VERSIONS if info.get(key)), None)
    return file._replace(size=info.get("size"), stamp=version and f"{info.get('size')} {version}")


def _refusal(file: File, error: Exception) -> str:
    """A server's answer for one file. A failure that is not this file's is raised, or it would pass for a bad image."""
    if _s3_code(error) == S3_NO_REASON:
        fs, path = _split(file.location)
        try:
            fs.cat_file(path, start=0, end=1)
        except Exception as explained:
            error = explained
    cause = error.__cause__ or error
    if (status := getattr(cause, "status", None)) in REFUSING_STATUSES:
        return f"{ANSWERS} {status}"
    if _is_denied(error):
        return DENIED
    if isinstance(error, FileNotFoundError) and status is None and not _is_network(cause):
        return MISSING
    raise error


def is_refusal(problem: str | None) -> bool:
    """Whether an image's problem is a server's answer, which may be another on the next run."""
    return bool(problem and problem.startswith((ANSWERS, DENIED, MISSING)))


def _is_denied(error: Exception) -> bool:
    """Whether good credentials lack a right. s3fs raises PermissionError for expired and wrong ones too."""
    if isinstance(error, PermissionError):
        return _s3_code(error) in (None, S3_NO_REASON, *S3_DENIALS)
    return isinstance(error, OSError) and str(error).startswith("Forbidden")  # as gcsfs itself tells a 403


def _s3_code(error: Exception) -> str | None:
    response = getattr(error.__cause__, "response", None)
    return response.get("Error", {}).get("Code") if isinstance(response, dict) else None


def _is_network(error: BaseException) -> bool:
    return isinstance(error, TimeoutError) or type(error).__module__.startswith("aiohttp")
