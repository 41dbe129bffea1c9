"""The strings that re-ranking compares an image with."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from itertools import product

import pyarrow as pa

from coldshot.text.templates import fill
from coldshot.userfiles.names import folded

# A class's relatives: its ancestors, nearest first, then its children. `own` ones come from the user's file.
RELATIVES = pa.schema({"class_index": pa.int32(), "name": pa.string(), "child": pa.bool_(), "own": pa.bool_()})
PHRASES = pa.schema(
    {"class_index": pa.int32()} | dict.fromkeys(("child", "top_down", "blended"), pa.bool_()) | {"text": pa.string()}
)


class Hierarchy:
    """The relatives that re-ranking may use: no abstract ancestor, and at most `children` of WordNet's children."""

    def __init__(self, names: Sequence[str], relatives: pa.Table, abstract: Collection[str], children: int | None):
        self._names = names
        # Each holds (name, whether it is the user's own).
        self._ancestors: dict[int, list[tuple[str, bool]]] = defaultdict(list)
        self._children: dict[int, list[tuple[str, bool]]] = defaultdict(list)
        self._placed = sorted(set(relatives["class_index"].to_pylist()))
        too_abstract = set(map(folded, abstract))
        for index, name, child, own in zip(*relatives.to_pydict().values(), strict=True):
            if child and (own or children is None or len(self._children[index]) < children):
                self._children[index].append((name, own))
            elif not child and (own or not (folded(name) in too_abstract or folded(name) == folded(names[index]))):
                self._ancestors[index].append((name, own))

    def nodes(self) -> list[str]:
        """The names that pruning judges: WordNet's, among those that the classes reach."""
        families = (*self._ancestors.values(), *self._children.values())
        return sorted({name for family in families for name, own in family if not own})

    def phrases(self, pruned: Collection[str], phrase: str, template: str) -> pa.Table:
        """A row for each name of each placed class: with and without its parent, plain and in the blend's template.

        All four exist, so that turning a step of re-ranking on or off needs no model.
        """
        rows = []
        for index in self._placed:
            parent = next((name for name, own in self._ancestors[index] if own or name not in pruned), None)
            children = [name for name, own in self._children[index] if own or name not in pruned]
            for top_down, blended in product((True, False), repeat=2):
                for place, name in enumerate([self._names[index], *children]):
                    text = _join(phrase, name, parent) if top_down and parent else name
                    rows.append((index, place > 0, top_down, blended, fill(template, text) if blended else text))
        return pa.Table.from_pylist([dict(zip(PHRASES.names, row, strict=True)) for row in rows], PHRASES)


def _join(phrase: str, name: str, parent: str) -> str:
    return re.sub(r"\{(name|parent)\}", lambda slot: name if slot[1] == "name" else parent, phrase)
