"""Telling a URL from a path, and keeping its secrets out of files and messages."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, cast

from coldshot.errors import ColdshotError
from coldshot.sources.source import AbsentError

_SCHEME = re.compile(r"([a-z][a-z0-9+.-]+)://", re.IGNORECASE)
# A password, which may hold a slash as AWS's do; a token in a web address; a query. sftp://ann@host has no secret.
_SECRET = re.compile(
    r"(?<=://)[^/:\s]*:(?!\d+/)\S*@|(?:(?<=http://)|(?<=https://))[^/\s]*@|\?[^\s'\"]*=[^\s'\"]*", re.IGNORECASE
)
_WEB_QUERY = re.compile(r"(https?://[^?'\"]*)\?[^\s'\"]*", re.IGNORECASE)  # elsewhere, a bare ? is a glob's


def is_url(source: str) -> bool:
    return bool(_SCHEME.match(source))


def is_remote(location: object) -> bool:
    return not isinstance(location, Path)


def is_web(location: Path) -> bool:
    return is_remote(location) and str(location).startswith(("http://", "https://"))


def public(text: str) -> str:
    """A URL, or a message that quotes one, without its password, token or query."""
    return _WEB_QUERY.sub(r"\1", _SECRET.sub("", text))


def stored_url(url: str) -> Path:
    """The place of a URL that params.yaml and a fingerprint will hold, and so git."""
    if public(url) != url:
        raise ColdshotError(
            f"The URL {public(url)} came with a password, a token or a query, which must not be stored. Leave that "
            "out, and give credentials as its service expects: AWS_* variables, ~/.netrc, or fsspec's configuration."
        )
    return at_url(url)


def at_url(url: str) -> Path:
    """A UPath, which has Path's methods."""
    scheme, rest = url.split("://", 1)
    if scheme.lower() == "file":
        from urllib.request import url2pathname

        return Path(url2pathname(rest))
    from upath import UPath

    options: dict[str, Any] = {}
    if scheme.lower() in ("http", "https"):
        from aiohttp import ClientTimeout

        # aiohttp's defaults end any download after five minutes, and ignore proxies and ~/.netrc.
        options["client_kwargs"] = {"timeout": ClientTimeout(sock_connect=15, sock_read=120), "trust_env": True}
    try:
        return cast(Path, UPath(f"{scheme.lower()}://{rest}", **options))
    except ValueError as error:
        raise ColdshotError(public(f"{url} is not a URL that fsspec knows: {error}.")) from None


@contextmanager
def reaching(location: Path) -> Iterator[None]:
    """Turn the failure of a network or a server into one message."""
    try:
        yield
    except (ColdshotError, MemoryError):
        raise
    except Exception as error:  # each file system's client has its own kinds
        if not is_remote(location):
            raise
        cause = error.__cause__ or error  # fsspec reports any failure of a web server as a missing file
        mend = "Check the URL, the network and your credentials."
        if isinstance(error, ImportError):
            cause, mend = error, "Install coldshot[s3]." if str(location).startswith("s3") else "Install its package."
        reason = "it does not exist" if isinstance(cause, FileNotFoundError) else str(cause) or type(cause).__name__
        raise AbsentError(public(f"{location} cannot be read ({reason.strip().splitlines()[0]}). {mend}")) from None
