"""Editing a YAML file through ruamel.yaml, with each comment kept above its key."""

import io
from collections.abc import Iterable
from itertools import pairwise
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq
from ruamel.yaml.error import CommentMark, YAMLError
from ruamel.yaml.tokens import CommentToken

from coldshot.errors import ColdshotError
from coldshot.files import read_text


def _yaml() -> YAML:
    yaml = YAML()
    yaml.width, yaml.preserve_quotes = 4096, True
    yaml.indent(mapping=2, sequence=4, offset=2)
    yaml.representer.add_representer(type(None), lambda out, _: out.represent_scalar("tag:yaml.org,2002:null", "null"))
    return yaml


def load_document(path: Path) -> Any:
    try:
        document = _yaml().load(read_text(path))
    except YAMLError as error:
        raise ColdshotError(f"{path} is not valid YAML: {error}") from None
    if not isinstance(document, dict):
        raise ColdshotError(f"{path} must be a block of keys.")
    _lift_comments(document)
    return document


def dump_document(document: Any) -> str:
    _yaml().dump(document, text := io.StringIO())
    return text.getvalue()


def copy_key(key: str, source: Any, target: Any) -> None:
    """With the comment above it. In a block that has the key already, the user's comment stays."""
    if key not in target and key in source.ca.items:
        target.ca.items[key] = source.ca.items[key]
        target.fa.set_block_style()  # {a: 1} has no room for a comment
    target[key] = source[key]


def put_in_order(block: Any, first: Iterable[str]) -> None:
    """These keys come first, and a blank line parts each key from the next."""
    for key in reversed([key for key in first if key in block]):
        block.move_to_end(key, last=False)
    for place, key in enumerate(block):
        slots = block.ca.items.setdefault(key, [None] * 4)
        lines = "\n" * bool(place) + _text(slots[1] or ()).lstrip("\n")
        slots[1] = [_comment(lines)] if lines else None


def _lift_comments(block: Any) -> None:
    """ruamel.yaml ties the lines above a key to the value before it. Tie them to the key, so that they move with it."""
    keys = [key for key, _ in block.non_merged_items()]
    for before, key in pairwise([None, *keys]):
        if lines := _take_opening_lines(block) if before is None else _take_lines_after(block, before):
            slots = block.ca.items.setdefault(key, [None] * 4)
            slots[1] = [_comment(lines), *(slots[1] or ())]
    for key in keys:
        if isinstance(block[key], CommentedMap):
            _lift_comments(block[key])


def _take_opening_lines(block: Any) -> str:
    """Those just above a block's first key. A heading that a blank line sets apart stays."""
    tokens = (block.ca.comment and block.ca.comment[1]) or []
    heading, gap, own = _text(tokens).rpartition("\n\n")
    tokens[:] = [_comment(heading + gap)] if gap else []
    return own


def _text(tokens: Iterable[CommentToken]) -> str:
    return "".join(" " * token.column * token.value.startswith("#") + token.value for token in tokens)


def _take_lines_after(parent: Any, key: Any) -> str:
    """The whole lines that follow a value. A comment at the end of its own line stays."""
    value, slot = parent[key], 0 if isinstance(parent, CommentedSeq) else 2
    if isinstance(value, CommentedMap | CommentedSeq) and value and not value.fa.flow_style():
        inner = range(len(value)) if isinstance(value, CommentedSeq) else [own for own, _ in value.non_merged_items()]
        return _take_lines_after(value, inner[-1]) if inner else ""
    if not (token := parent.ca.items.get(key, [None] * 4)[slot]):
        return ""
    if getattr(value, "style", None) in ("|", ">"):  # a long text has no line of its own to end
        own, lines = "", _text([token])
    else:
        own, _, lines = token.value.partition("\n")
    token.value = f"{own}\n"
    parent.ca.items[key][slot] = token if own else None
    return str(lines)


def _comment(lines: str) -> CommentToken:
    return CommentToken(lines, CommentMark(0))
