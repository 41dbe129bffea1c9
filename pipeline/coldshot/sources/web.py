"""How URLs are sent to a web server, and how its index pages are read."""

import re
from html.parser import HTMLParser
from typing import Any
from urllib.parse import quote, unquote, urldefrag, urljoin, urlsplit

from aiohttp import ClientRequest, ClientTimeout
from yarl import URL

RESERVED = "!$%&'()*+,/:;=?@[]"


class _AsGiven(ClientRequest):
    """Escapes only what cannot be sent, such as a space. A signature covers the spelling of the rest."""

    def __init__(self, method: str, url: URL, **options: Any) -> None:
        target = quote(re.sub(r"%(?![0-9A-Fa-f]{2})", "%25", url.raw_path_qs), RESERVED, errors="surrogateescape")
        host = URL(str(url.origin()))  # in ASCII
        super().__init__(method, URL(f"{host}{target}", encoded=True), **options)


# For fsspec. aiohttp's defaults rewrite escapes, end a download after five minutes, and ignore proxies and ~/.netrc.
OPTIONS: dict[str, Any] = {
    "encoded": True,
    "client_kwargs": {
        "requote_redirect_url": False,
        "request_class": _AsGiven,
        "timeout": ClientTimeout(sock_connect=15, sock_read=120),
        "trust_env": True,
    },
}


class _Links(HTMLParser):
    def __init__(self, url: str) -> None:
        super().__init__()
        self._base, self.links = url, list[str]()

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag in ("a", "base") and (target := dict(attrs).get("href")):
            try:
                link = urldefrag(urljoin(self._base, target.strip())).url
            except ValueError:  # no URL, so none of this folder's
                return
            if tag == "base":
                self._base = link
            else:
                self.links.append(link)


def index_entries(page: bytes, url: str) -> list[str]:
    """The names that a folder's index page links to in that folder. A subfolder's ends with a slash."""
    parser, folder = _Links(url), _place(url)
    parser.feed(page.decode(errors="replace"))
    places = [_place(link) for link in parser.links if "?" not in link]  # those sort the page, or offer an archive
    names = {place.removeprefix(folder) for place in places if place.startswith(folder)}
    return sorted(name for name in names if re.fullmatch(r"[^/]+/?", name))


def _place(url: str) -> str:
    parts = urlsplit(url)
    return parts.netloc.lower() + unquote(parts.path)
