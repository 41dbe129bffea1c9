"""Telling apart classes that share a name."""

from collections import Counter
from collections.abc import Callable, Mapping

import pyarrow as pa

from coldshot.console import say
from coldshot.errors import some
from coldshot.text.wordnet.known import known_senses, placements_by_class
from coldshot.text.wordnet.nouns import Nouns
from coldshot.userfiles.hierarchy_file import Placement


def distinct_names(classes: pa.Table, placements: Mapping[str, Placement], load: Callable[[], Nouns]) -> list[str]:
    """The names for prompts. A namesake gets its parent, where a wnid or the hierarchy file gives one."""
    names: list[str] = classes["name"].to_pylist()
    placed = placements_by_class(classes, placements)
    if not (namesakes := _shared(names)):
        return names
    nouns, longer = load(), names.copy()
    known = known_senses(classes, placed, nouns)
    for index in namesakes:
        noun = known.get(index)
        parents = [placed[index]["parent"]] if index in placed else []
        parents += map(nouns.name, () if noun is None else nouns.ancestors(noun))
        if parent := next((p for p in parents if p and p.casefold() != names[index].casefold()), None):
            longer[index] += f", a kind of {parent}"
    alike = set(_shared(longer))
    if apart := [longer[index] for index in namesakes if index not in alike]:
        say(f"Some classes share a name, so their prompts say {some(apart)}.")
    if alike:
        say(
            f"More than one class is named {some(sorted({names[index] for index in alike}))}. They stay apart "
            "by id, but the model cannot tell them apart. Rename one, or give each a parent in a hierarchy file."
        )
    return [names[index] if index in alike else name for index, name in enumerate(longer)]


def _shared(names: list[str]) -> list[int]:
    counts = Counter(name.casefold() for name in names)
    return [index for index, name in enumerate(names) if counts[name.casefold()] > 1]
