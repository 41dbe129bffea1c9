"""Each class's sense, its relatives, and a table that shows the choice."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from coldshot.console import say
from coldshot.errors import some
from coldshot.methods.arrays import Floats
from coldshot.methods.hierarchy.senses import Choice, Sense, choose_senses
from coldshot.text.wordnet.candidates import candidates
from coldshot.text.wordnet.known import known_senses, placements_by_class
from coldshot.text.wordnet.nouns import Nouns, as_wnid
from coldshot.text.wordnet.phrases import RELATIVES
from coldshot.userfiles.hierarchy_file import Placement
from coldshot.userfiles.names import folded

# A copy of this table is a hierarchy file, so no column may be called `parent` or `children`: it would outvote a wnid.
SENSES = pa.schema(
    dict.fromkeys(("class", "name", "wnid", "meaning", "kinds", "chosen_by", "other_senses"), pa.string())
)
UNPLACED = Placement(wnid="", parent="", children=[])
DOUBTS_NAMED = 8
NATURAL = frozenset(["animal", "plant", "fungus", "food"])  # what comes in breeds and varieties


class Places(NamedTuple):
    relatives: pa.Table
    senses: pa.Table


def place_classes(classes: pa.Table, placements: Mapping[str, Placement], nouns: Nouns, vectors: Floats) -> Places:
    """`vectors` (K, d) are the unit vectors of the class names. No image counts, so adding one moves no class."""
    ids, names = classes["id"].to_pylist(), classes["name"].to_pylist()
    placed = placements_by_class(classes, placements)
    known = known_senses(classes, placed, nouns)
    priors = [candidates(nouns, name) for name in names]
    choices = _choose(priors, known, nouns, vectors)
    chosen = [choice.noun for choice in choices]

    taken, taken_names = set(chosen), set(map(folded, names))
    relatives, senses = [], []
    for index, noun in enumerate(chosen):
        own = placed.get(index, UNPLACED)
        ancestors = [own["parent"]] if own["parent"] else [] if noun is None else _chain(nouns, noun)
        # A child that is another class would take that class's images.
        kinds = [] if noun is None else [nouns.name(child) for child in nouns.children(noun) if child not in taken]
        children = own["children"] or [kind for kind in kinds if folded(kind) not in taken_names]
        for family, child, is_own in ((ancestors, False, own["parent"]), (children, True, own["children"])):
            relatives += [{"class_index": index, "name": n, "child": child, "own": bool(is_own)} for n in family]
        synonyms = [names[index]] if noun is None else nouns.names(noun)
        by = "hierarchy file" if index in placed else "wnid" if index in known else "name"
        senses.append(
            {
                "class": ids[index],
                "name": names[index],
                "wnid": None if noun is None else as_wnid(noun),
                "meaning": _meaning(synonyms, ancestors[:3]) if ancestors else None,
                "kinds": "; ".join(children),
                "chosen_by": "no match" if noun is None and index not in placed else by,
                "other_senses": "; ".join(_describe(nouns, other) for other in priors[index] if other != noun),
            }
        )
    if unmatched := [row["name"] for row in senses if row["chosen_by"] == "no match"]:
        say(f"{len(unmatched)} of {len(names)} classes have no match in WordNet: {some(unmatched)}")
    if doubtful := [
        _guess(nouns, name, choice.noun) for name, choice in zip(names, choices, strict=True) if choice.is_doubtful
    ]:
        say(f"These WordNet senses are doubtful, so check them in senses.csv: {some(doubtful, DOUBTS_NAMED)}")
    return Places(pa.Table.from_pylist(relatives, RELATIVES), pa.Table.from_pylist(senses, SENSES))


def _choose(
    priors: Sequence[Mapping[int, float]], known: Mapping[int, int | None], nouns: Nouns, vectors: Floats
) -> list[Choice]:
    options = []
    for index, possible in enumerate(priors):
        if index in known:
            possible = {} if (noun := known[index]) is None else {noun: np.inf}
        options.append([Sense(noun, nouns.ancestors(noun), prior) for noun, prior in possible.items()])
    shares = {noun: nouns.share(noun) for noun in {a for senses in options for s in senses for a in s.ancestors}}
    natural = {noun for noun in shares if NATURAL.intersection([nouns.name(noun), *_chain(nouns, noun)])}
    return choose_senses(options, shares, vectors, natural)


def _chain(nouns: Nouns, noun: int) -> list[str]:
    return [nouns.name(ancestor) for ancestor in nouns.ancestors(noun)]


def _guess(nouns: Nouns, name: str, noun: int | None) -> str:
    return f"{name}: none" if noun is None else ": a kind of ".join([name, *_chain(nouns, noun)[:1]])


def _meaning(synonyms: Sequence[str], ancestors: Sequence[str]) -> str:
    return " < ".join([", ".join(synonyms), *ancestors])


def _describe(nouns: Nouns, noun: int) -> str:
    return f"{as_wnid(noun)} {_meaning(nouns.names(noun)[:3], _chain(nouns, noun)[:1])}"
