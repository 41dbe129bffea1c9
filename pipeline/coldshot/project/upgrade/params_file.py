"""Adding a release's new keys to a user's params.yaml."""

import json
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from coldshot.config.params import DatasetParams
from coldshot.project.layout import PARAMS
from coldshot.project.upgrade.yaml_text import YamlText, dumped

Keys = tuple[str, ...]


def with_missing_keys(theirs: str, released: str) -> tuple[str, list[str]]:
    """The text with each missing key, its default and its comment; and those keys."""
    user, release = YamlText(theirs, PARAMS), YamlText(released, PARAMS)
    lacking = [
        (keys, block, model) for keys, block, model in _blocks(user.root, release.root) if set(model) - set(block)
    ]
    if not lacking:
        return theirs, []
    if any(block.fa.flow_style() for _, block, _ in lacking):  # {a: 1} has no room for a comment
        for keys, _, _ in lacking:
            for depth in range(len(keys) + 1):
                _at(user.root, keys[:depth]).fa.set_block_style()
        return with_missing_keys(dumped(user.root), released)

    inserts, added = defaultdict(list), []
    for keys, block, model in lacking:
        is_dataset = keys[:1] == ("datasets",)
        model_keys = ("datasets", next(iter(release.root["datasets"]))) if is_dataset else keys
        written, offered = user.spans(block, _end(user, keys)), release.spans(model, _end(release, model_keys))
        # A block may hold nothing but `<<: *other`.
        line = min(span.start for span in written.values()) if written else _end(user, keys)
        indent = user.indent(min((span.key for span in written.values()), default=line - 1))
        for key, span in offered.items():
            if key in written:
                line = written[key].end
            elif key not in block and not (is_dataset and DatasetParams.model_fields[key].is_required()):
                text = release.text(span, indent)
                if is_dataset:  # the release's own dataset is the demo, whose values are not the defaults
                    default = json.dumps(DatasetParams.model_fields[key].get_default(call_default_factory=True))
                    text = f"{release.text(span._replace(end=span.key), indent)}{' ' * indent}{key}: {default}\n"
                inserts[line].append((-len(keys), "\n" * (not keys) + text))
                added.append(".".join((*keys, key)))
    # Where blocks end on one line, the innermost gets its keys first.
    lines = [
        "".join(text for _, text in sorted(inserts[number], key=lambda insert: insert[0])) + line
        for number, line in enumerate([*user.lines, ""])
    ]
    return "".join(lines), added


def _blocks(block: Any, model: Any, keys: Keys = ()) -> Iterator[tuple[Keys, Any, Any]]:
    """Each block of the user's that the release has too. One that an alias repeats comes once."""
    if keys == ("datasets",):
        distinct = {id(dataset): name for name, dataset in list(block.items())[::-1] if isinstance(dataset, dict)}
        yield from (((*keys, name), block[name], next(iter(model.values()))) for name in reversed(distinct.values()))
        return
    yield keys, block, model
    for key, value in model.items():
        is_section = isinstance(value, dict) and not model[key].fa.flow_style()  # {a: 1} is one value
        if is_section and isinstance(block.get(key), dict):
            yield from _blocks(block[key], value, (*keys, key))


def _at(block: Any, keys: Keys) -> Any:
    return _at(block[keys[0]], keys[1:]) if keys else block


def _end(document: YamlText, keys: Keys) -> int:
    """The line after a block's last."""
    return (
        document.spans(_at(document.root, keys[:-1]), _end(document, keys[:-1]))[keys[-1]].end
        if keys
        else len(document.lines)
    )
