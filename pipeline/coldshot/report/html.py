"""Pages from the templates in pages/. Every value is escaped, and a written page loads nothing."""

import base64
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from coldshot.files import replacing

PAGES = Path(__file__).with_name("pages")
LONGEST_TEXT = 160
USUAL_NAME, NAMES_IN_A_TITLE = "main", 3


def render(template: str, *folders: Path, **values: Any) -> str:
    """`folders` hold further templates, which may extend these."""
    loader = FileSystemLoader([PAGES, *folders])
    pages = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    pages.filters |= {"short": short, "figure": _figure, "picture": picture}
    pages.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return pages.get_template(template).render(values)


def write_page(path: Path, template: str, **values: Any) -> None:
    with replacing(path) as draft:
        draft.write_text(render(template, **values), encoding="utf-8", newline="\n")


def title_of(dataset: str, names: Sequence[str]) -> str:
    """A dataset's name or, as most have the same one, its first classes. A folder's name may differ by machine."""
    more = f" and {len(names) - NAMES_IN_A_TITLE:,} more" * (len(names) > NAMES_IN_A_TITLE)
    return short(", ".join(names[:NAMES_IN_A_TITLE]) + more if dataset == USUAL_NAME else dataset)


def short(text: object) -> str:
    whole = "" if text is None else str(text)
    return whole if len(whole) <= LONGEST_TEXT else f"{whole[: LONGEST_TEXT // 2 - 1]}…{whole[-LONGEST_TEXT // 2 :]}"


def picture(webp: bytes) -> str:
    return f"data:image/webp;base64,{base64.b64encode(webp).decode()}"


def _figure(number: float | None, form: str = ".1f") -> str:
    return "" if number is None else format(number, form)
