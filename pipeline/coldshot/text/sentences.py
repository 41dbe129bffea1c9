"""From descriptions to the sentences that get encoded."""

import re
from collections.abc import Iterator, Mapping, Sequence

import pyarrow as pa

from coldshot.console import say
from coldshot.errors import ColdshotError, some
from coldshot.hashing import hash_bytes
from coldshot.text.templates import fill
from coldshot.text.wordnet.nouns import Nouns
from coldshot.userfiles.class_lookup import ClassLookup
from coldshot.userfiles.description_file import Descriptions

SENTENCES = pa.schema({"set": pa.string(), "class_index": pa.int32(), "attribute": pa.string(), "text": pa.string()})
_VERB = re.compile(r"(has|have|is|are|can|may|often|typically|usually)\b", re.IGNORECASE)
_NOUN = re.compile(r"(an?|used|made)\b", re.IGNORECASE)


def by_class(name: str, described: Descriptions, classes: pa.Table) -> dict[int, Mapping[str, str]]:
    """A file's texts by class index. Namesakes share an entry, and an exact spelling wins over a loose one."""
    lookup, strays = ClassLookup(classes), []
    entries: dict[int, tuple[str, bool]] = {}
    for written, (found, exact) in sorted(((w, lookup.find(w)) for w in described["classes"]), key=lambda e: -e[1][1]):
        free = [index for index in found if index not in entries]
        if found and not free and not entries[found[0]][1]:
            raise ColdshotError(f"In the descriptions {name}, {entries[found[0]][0]!r} and {written!r} are one class.")
        entries |= dict.fromkeys(free, (written, exact))
        strays += [] if free else [written]
    if not entries:
        raise ColdshotError(
            f"The descriptions {name} are of {some(strays, 3)}, and the classes are "
            f"{some(classes['name'].to_pylist(), 3)}. Key them by class name or id."
        )
    if strays:
        say(f"{name}: {len(strays)} entries match no class: {some(strays, 50)}")
    return {index: described["classes"][written] for index, (written, _) in sorted(entries.items())}


def sentence_template(templates: Sequence[str], usual: str) -> str:
    """What comes before each sentence: a dataset's only template, else `vdt.template`."""
    return templates[0] if len(templates) == 1 else usual


def sentence_rows(
    name: str, form: str, texts: Mapping[int, Mapping[str, str]], names: Sequence[str], template: str
) -> Iterator[dict[str, object]]:
    for index, described in texts.items():
        for attribute, text in described.items():
            sentence = _sentence(form, template, names[index], attribute, text)
            yield {"set": name, "class_index": index, "attribute": attribute, "text": sentence}


def random_words(nouns: Nouns, count: int) -> dict[str, str]:
    """Pairs of words that mean nothing, the same for each class, as in WaffleCLIP (Roth et al. 2023)."""
    words = [nouns.name(nouns.pick(int(hash_bytes(str(draw).encode()), 16))) for draw in range(2 * count)]
    return {f"pair {n + 1}": f"It has {words[2 * n]} {words[2 * n + 1]}." for n in range(count)}


def _sentence(form: str, template: str, name: str, attribute: str, text: str) -> str:
    if form == "whole":
        return text
    if form == "phrases":
        return f"{name}, which {'' if _VERB.match(text) else 'is ' if _NOUN.match(text) else 'has '}{text}"
    if form == "values":
        text = f"{name} has {'an' if text[0].lower() in 'aeiou' else 'a'} {text} {attribute}."
    return f"{fill(template, name).removesuffix('.')}. {text}"
