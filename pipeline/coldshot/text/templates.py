"""Prompt templates: the sets that we ship, and users' files."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from coldshot.config.slot import SLOT
from coldshot.console import say
from coldshot.errors import ColdshotError, some
from coldshot.files import read_json, read_text, tidy
from coldshot.userfiles.class_list import without_marks
from coldshot.userfiles.table import beside_notes, csv_errors, one_column

SETS = {name: Path(__file__).with_name("sets") / f"{name}.txt" for name in ("general", "small")}
# `auto` is `general`, or `small` past this many classes: 80 templates would take a CPU minutes before the first image.
AUTO_TEMPLATES, MANY_CLASSES = "auto", 50
NUMBER = re.compile(r"^\s*\d+[.)]\s")  # as in a list copied from a page
HEADINGS = ("template", "templates", "prompt", "prompts")
# CLIP_benchmark, too, uses this list for a dataset that has none of its own.
GENERAL_KEY = "imagenet1k"


def fill(template: str, name: str) -> str:
    """Put a class name in each slot. Neither string is read as a format or a pattern."""
    return name.join(SLOT.split(template))


def split_key(source: str) -> tuple[str, str | None]:
    """`file.json#key` as the file and the key."""
    match = re.fullmatch(r"(.+\.json)#([^/\\]+)", source, re.IGNORECASE)
    return (match[1], match[2]) if match else (source, None)


def read_templates(path: Path, key: str | None = None, dataset: str = "") -> list[str]:
    """The templates in a file: one a line, a JSON list, or CLIP_benchmark's JSON with a list for each dataset."""
    if path.suffix.lower() == ".csv":
        text = read_text(path)
        with csv_errors(path):
            return check_templates(beside_notes(path, text, HEADINGS) or one_column(path, text, HEADINGS), str(path))
    if path.suffix.lower() != ".json":
        lines = [NUMBER.sub("", line) for line in read_text(path).splitlines()]
        return check_templates(without_marks(lines), str(path))
    content = read_json(path)
    if isinstance(content, dict):
        chosen = key or next((name for name in (dataset, GENERAL_KEY) if name in content), None)
        chosen = chosen or (next(iter(content)) if len(content) == 1 else None)
        if chosen not in content:
            raise ColdshotError(f"Choose one of {some(content, 40)} in {path}, as in {path.name}#KEY.")
        if key is None:
            say(f"{dataset}: using the {chosen} templates in {path}")
        content = content[chosen]
    if not isinstance(content, list) or not all(isinstance(template, str) for template in content):
        raise ColdshotError(f"{path} must hold a list of templates, or such a list for each dataset.")
    return check_templates(content, str(path))


def check_templates(lines: Iterable[str], where: str) -> list[str]:
    templates = []
    for number, line in enumerate(lines, 1):
        if template := tidy(line):
            if not SLOT.search(template):
                raise ColdshotError(
                    f"Template {number} of {where}, {template!r}, has no place for the class name. "
                    "Put {}, {c} or {label} in it."
                )
            templates.append(template)
    if not templates:
        raise ColdshotError(f"There are no templates in {where}.")
    return templates


def template_sets_of(fingerprint: Mapping[str, Any], classes: int) -> dict[str, list[str]]:
    """Each set in a fingerprint of templates, by the name of its method. The first is `templates`."""
    sets = {"templates": fingerprint} | {
        f"templates_{name}": one for name, one in fingerprint.get("others", {}).items()
    }
    key = "for_many_classes" if classes > MANY_CLASSES else "templates"
    return {method: list(one.get(key, one["templates"])) for method, one in sets.items()}
