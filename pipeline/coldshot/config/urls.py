"""Telling a URL from a path, and keeping its secrets out of results and messages."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

WEB = ("http", "https")
# These have no ports, so a colon before the first slash starts a password.
BUCKETS = ("s3", "s3a", "gs", "gcs", "az", "abfs")
HIDDEN = "***"
SHORTEST_SECRET = 3  # shorter pieces of a URL occur in any message

_SCHEME = re.compile(r"[a-z][a-z0-9+.-]+://", re.IGNORECASE)
# A query's field that says which picture is meant, with a plain value. A list of secret fields could never be complete.
_NAMING_FIELD = re.compile(
    r"(?:(?:image|img|photo|picture|pic|file|item|asset|media|product|object)(?:[-_]?(?:id|name))?|id|name|path|f)"
    r"=[\w./ ()+-]+|(?:number|no|n|index|idx|i|page|frame|size|width|height|w|h|x|y|z|version|v)=\d{1,10}",
    re.IGNORECASE,
)


class _Url(NamedTuple):
    """A URL is these four, joined."""

    scheme: str  # with its "://"
    login: str  # with its "@"
    place: str
    query: str  # with its "?", and the fragment


def is_url(source: str) -> bool:
    return bool(_SCHEME.match(source))


def is_web_url(source: str) -> bool:
    return is_url(source) and source.partition("://")[0].lower() in WEB


def public(url: str) -> str:
    """A URL without its password, token, query and fragment. A path stays as it is."""
    scheme, login, place, _ = _parse(url)
    is_name = ":" not in login and not is_web_url(url)  # sftp://ann@host, or Azure's container@account
    return scheme + (login if is_name else "") + place


def public_names(paths: Sequence[str]) -> dict[str, str]:
    """The name that results show for each URL among the paths of a table's rows. No two URLs get the same one.

    It is the first of these that tells the URL from the others: `public(url)`; that, with the fields of its query that
    name a picture, as in `photo?id=50`; that, with the number of its first row, from 1, as in `photo#row=3`.
    """
    rows: dict[str, int] = {}
    for row, path in enumerate(paths, 1):
        if is_url(path):
            rows.setdefault(path, row)
    names = _shortest_names(rows)
    return names | {url: f"{names[url]}#row={rows[url]}" for url in _namesakes(names)}


def public_references(paths: Iterable[str]) -> dict[str, str]:
    """Likewise for another table that refers to those images, as a label file does. Its rows' numbers mean nothing.

    A URL that is already written as results show it is left out.
    """
    urls = [path for path in paths if is_url(path)]
    return _shortest_names([url for url in urls if re.sub(r"#row=\d+$", "", url) != _with_naming_fields(url)])


def without_secrets(message: str, url: str) -> str:
    """A client's message about a URL, with stars for the secrets of that URL and of any other that it quotes."""
    others = [word[found.start() :] for word in message.split() if (found := _SCHEME.search(word))]
    pieces = set()
    for _, login, _, query in map(_parse, [url, *others]):
        if login:
            message = message.replace(login, f"{HIDDEN}@")
        if query[1:]:
            message = message.replace(query, query[0] + HIDDEN)
        # A client may quote only the piece that it took for a bucket, a port or a value.
        pieces |= {*re.split(r"[:/@?#]", login), *(field.split("=", 1)[-1] for field in re.split(r"[?#&]", query))}
    for piece in sorted(pieces | set(map(unquote, pieces)), key=len, reverse=True):
        if len(piece) >= SHORTEST_SECRET:
            message = message.replace(piece, HIDDEN)
    return message


def _shortest_names(urls: Iterable[str]) -> dict[str, str]:
    names = {url: public(url) for url in urls}
    return names | {url: _with_naming_fields(url) for url in _namesakes(names)}


def _with_naming_fields(url: str) -> str:
    fields = _parse(url).query.partition("#")[0][1:].split("&")
    naming = [field for field in fields if _NAMING_FIELD.fullmatch(unquote(field))]
    return f"{public(url)}?{'&'.join(naming)}" if naming else public(url)


def _namesakes(names: dict[str, str]) -> list[str]:
    by_name = defaultdict(list)
    for url, name in names.items():
        by_name[name].append(url)
    return [url for urls in by_name.values() if len(urls) > 1 for url in urls]


def _parse(url: str) -> _Url:
    scheme, slashes, rest = url.partition("://")
    if not slashes:
        return _Url("", "", url, "")
    login = _login(scheme.lower(), rest)
    rest = rest.removeprefix(login)
    # Off the web, ? and # may be part of a glob or of a file's name, unless a field follows.
    query = re.search(r"[?#].*" if is_web_url(url) else r"[?#][^/?#=]*=.*", rest, re.DOTALL)
    end = query.start() if query else len(rest)
    return _Url(scheme + slashes, login, rest[:end], rest[end:])


def _login(scheme: str, rest: str) -> str:
    """The start of what follows "://", up to the host."""
    with suppress(ValueError):
        parts = urlsplit(f"//{rest}")
        if not parts.netloc.endswith(":") and (parts.port is None or scheme not in BUCKETS):
            return "@".join([*rest.split("@")[: parts.netloc.count("@")], ""])
    # That was no host: people paste passwords with a slash, as AWS's have, and do not escape it.
    start, at, rest = rest.partition("@")
    return start + at + _login(scheme, rest) if at else ""
