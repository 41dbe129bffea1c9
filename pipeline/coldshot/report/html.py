"""Self-contained pages from the templates in pages/. Every value is escaped, and the pages load nothing."""

import base64
from html import escape
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from coldshot.files import replacing

PAGES = Path(__file__).with_name("pages")
LONGEST_TEXT = 160


def write_page(path: Path, template: str, **values: Any) -> None:
    pages = Environment(
        loader=FileSystemLoader(PAGES), autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    pages.filters |= {"short": _short, "figure": _figure, "picture": _picture}
    with replacing(path) as draft:
        draft.write_text(pages.get_template(template).render(values), encoding="utf-8", newline="\n")


def page_bytes(text: str) -> int:
    return len(escape(_short(text)).encode())


def _short(text: object) -> str:
    whole = "" if text is None else str(text)
    return whole if len(whole) <= LONGEST_TEXT else f"{whole[: LONGEST_TEXT // 2]}…{whole[-LONGEST_TEXT // 2 :]}"


def _figure(number: float | None, form: str = ".1f") -> str:
    return "" if number is None else format(number, form)


def _picture(webp: bytes) -> str:
    return f"data:image/webp;base64,{base64.b64encode(webp).decode()}"
