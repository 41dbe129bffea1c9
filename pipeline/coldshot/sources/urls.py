"""Places at a URL, and the message when one cannot be reached."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, cast

from coldshot.config.urls import is_web_url, public, without_secrets
from coldshot.errors import ColdshotError
from coldshot.sources.source import AbsentError


def is_remote(location: object) -> bool:
    return not isinstance(location, Path)


def is_web(location: Path) -> bool:
    return is_remote(location) and is_web_url(str(location))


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
    if is_web_url(url):
        from coldshot.sources.web import OPTIONS  # aiohttp is slow to import

        host, slash, path = rest.partition("/")
        options, rest = OPTIONS, host + slash + path.replace("::", "%3A%3A")  # fsspec would cut the URL there
    try:
        return cast(Path, UPath(f"{scheme.lower()}://{rest}", **options))
    except ValueError as error:
        cause = without_secrets(str(error), url)
        raise ColdshotError(f"{public(url)} is not a URL that fsspec knows: {cause}.") from None


@contextmanager
def reaching(location: Path) -> Iterator[None]:
    """Turn the failure of a network or a server into one message."""
    try:
        yield
    except ColdshotError, MemoryError:
        raise
    except Exception as error:  # each file system's client has its own kinds
        if not is_remote(location):
            raise
        cause = error.__cause__ or error  # fsspec reports any failure of a web server as a missing file
        mend = "Check the URL, the network and your credentials."
        if isinstance(error, ImportError):
            cause, mend = error, "Install coldshot[s3]." if str(location).startswith("s3") else "Install its package."
        reason = "it does not exist" if isinstance(cause, FileNotFoundError) else str(cause) or type(cause).__name__
        reason = without_secrets(reason, str(location)).strip().splitlines()[0]
        raise AbsentError(f"{public(str(location))} cannot be read ({reason}). {mend}") from None
