"""A YAML file cut into its keys' lines, so that keys can be added and replaced while the rest stays as typed."""

import io
import textwrap
from typing import Any, NamedTuple

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from coldshot.errors import ColdshotError


class Span(NamedTuple):
    """A key's lines: from the comment above it to the last of its value."""

    start: int
    key: int
    end: int


def round_trip() -> YAML:
    yaml = YAML()
    yaml.width, yaml.preserve_quotes = 4096, True
    yaml.representer.add_representer(type(None), lambda out, _: out.represent_scalar("tag:yaml.org,2002:null", "null"))
    return yaml


def dumped(document: Any) -> str:
    round_trip().dump(document, text := io.StringIO())
    return text.getvalue()


class YamlText:
    def __init__(self, text: str, name: object) -> None:
        self.lines = [f"{line}\n" for line in text.rstrip("\n").split("\n")]
        try:
            self.root = round_trip().load(text)
        except YAMLError as error:
            raise ColdshotError(f"{name} is not valid YAML: {error}") from None
        if not isinstance(self.root, dict):
            raise ColdshotError(f"{name} must be a block of keys.")

    def spans(self, block: Any, end: int | None = None) -> dict[str, Span]:
        """Of each key that is written in a block which ends at the line `end`, and not merged into it."""
        keys = {key: place[0] for key, place in (block.lc.data or {}).items() if key != "<<"}
        starts = [self._above_comment(line) for line in keys.values()]
        ends = [*starts[1:], len(self.lines) if end is None else end]
        return {
            key: Span(start, line, self._above_blanks(stop))
            for (key, line), start, stop in zip(keys.items(), starts, ends, strict=False)
        }

    def text(self, span: Span, indent: int) -> str:
        """The lines, moved so that the key stands at this indent."""
        comment = "".join(line.lstrip(" ") for line in self.lines[span.start : span.key])
        own = self.indent(span.key)
        body = "".join(line[min(own, len(line) - len(line.lstrip(" "))) :] for line in self.lines[span.key : span.end])
        return textwrap.indent(comment + body, " " * indent)

    def indent(self, line: int) -> int:
        return len(self.lines[line]) - len(self.lines[line].lstrip(" "))

    def _above_comment(self, line: int) -> int:
        # A deeper line that starts with # may be the end of a long text.
        depth = self.indent(line)
        while line and self.lines[line - 1].lstrip().startswith("#") and self.indent(line - 1) <= depth:
            line -= 1
        return line

    def _above_blanks(self, line: int) -> int:
        while not self.lines[line - 1].strip():
            line -= 1
        return line
