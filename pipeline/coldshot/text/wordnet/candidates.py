"""The senses that a class name may have, and how likely each is before the other classes are seen."""

import math
import re
from collections.abc import Iterator

from coldshot.text.wordnet.nouns import Nouns
from coldshot.userfiles.names import folded

# Log-odds. docs/hierarchy.md says how they were set.
FIRST_NAME, LATER_RANK, INSTANCE, VISIBLE = 1.5, -0.5, -2.5, 1.5
VISIBLE_KINDS = frozenset(["animal", "artifact", "food", "fungus", "geological formation", "natural object", "plant"])
PLURALS = (("s", ""), ("es", ""), ("ies", "y"), ("ves", "f"), ("ves", "fe"), ("men", "man"))


def candidates(nouns: Nouns, name: str) -> dict[int, float]:
    """Each possible noun, with its prior, by the first reading of the name that finds any."""
    for words, hint, needs_hint in _readings(name):
        senses = nouns.senses(words)
        hinted = {noun: rank for noun, rank in senses.items() if hint and _is_a(nouns, noun, hint)}
        if found := hinted or ({} if needs_hint else senses):
            return {noun: _prior(nouns, noun, words, rank) for noun, rank in found.items()}
    return {}


def _readings(name: str) -> Iterator[tuple[str, str, bool]]:
    """Words to look up, a kind that the noun should be, and whether it must be."""
    aside = re.fullmatch(r"(.+?)\s*[(,]\s*(?:an? (?:kind|type) of )?(.+?)\)?", name)  # "kite (bird of prey)"
    main, hint = (aside[1], aside[2]) if aside else (name, "")
    first = re.split(r"\s*/\s*|\s+or\s+", main)[0]  # "baluster / handrail"
    for words in dict.fromkeys((name, main, first)):
        yield words, hint, False
        for plural, singular in PLURALS:
            if words.lower().endswith(plural):
                yield words[: -len(plural)] + singular, hint, False
    head, _, last = main.rpartition(" ")  # "crane bird"
    yield head, last, True


def _is_a(nouns: Nouns, noun: int, kind: str) -> bool:
    return any(folded(kind) in map(folded, nouns.names(above)) for above in (noun, *nouns.ancestors(noun)))


def _prior(nouns: Nouns, noun: int, words: str, rank: int) -> float:
    visible = any(nouns.name(above) in VISIBLE_KINDS for above in (noun, *nouns.ancestors(noun)))
    return (
        FIRST_NAME * (folded(nouns.name(noun)) == folded(words))
        + LATER_RANK * math.log1p(rank)
        + INSTANCE * nouns.is_instance(noun)
        + VISIBLE * visible
    )
