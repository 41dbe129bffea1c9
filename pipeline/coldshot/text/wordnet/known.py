"""What is known of each class's place without a guess: from the user's hierarchy file, or from its wnid."""

from collections.abc import Mapping

import pyarrow as pa

from coldshot.console import say
from coldshot.errors import ColdshotError, some
from coldshot.text.wordnet.nouns import Nouns
from coldshot.userfiles.class_lookup import ClassLookup
from coldshot.userfiles.hierarchy_file import NO_SENSE, Placement


def placements_by_class(classes: pa.Table, placements: Mapping[str, Placement]) -> dict[int, Placement]:
    """The hierarchy file's rows that say anything, by class index. A row names a class by id, else by name."""
    ids, lookup = classes["id"].to_pylist(), ClassLookup(classes)
    rows: dict[int, str] = {}
    strays = []
    for written in (written for written, placement in placements.items() if any(placement.values())):
        found, _ = lookup.find(written)
        if not found:
            strays.append(written)
        elif len(found) > 1:
            raise ColdshotError(
                f"In the hierarchy file, {written!r} could be any of the classes {some(ids[k] for k in found)}. "
                "Name the class by its id."
            )
        elif rows.setdefault(found[0], written) != written:
            raise ColdshotError(f"In the hierarchy file, {rows[found[0]]!r} and {written!r} are one class. Keep one.")
    if strays:
        raise ColdshotError(f"The hierarchy file names {some(strays)}, and the dataset has no such class.")
    return {index: placements[written] for index, written in rows.items()}


def known_senses(classes: pa.Table, placements: Mapping[int, Placement], nouns: Nouns) -> dict[int, int | None]:
    """The noun of each class that needs no guess, or None for one that the user keeps out of WordNet."""
    wnids = {index: wnid for index, wnid in enumerate(classes["wnid"].to_pylist()) if wnid and index not in placements}
    known = {index: nouns.by_wnid(wnid) for index, wnid in wnids.items()}
    if absent := [wnids[index] for index, noun in known.items() if noun is None]:
        # In another version of WordNet, the few ids that exist are other nouns.
        another_version = 2 * len(absent) > len(wnids)
        known = {index: noun for index, noun in known.items() if noun is not None and not another_version}
        say(
            f"This WordNet lacks the wnids {some(absent, 3)}; ImageNet's are from version 3.0. "
            f"{'All' if another_version else 'Those'} classes are looked up by name."
        )
    for index, placement in placements.items():
        wnid = placement["wnid"] or classes["wnid"][index].as_py()
        known[index] = None if wnid == NO_SENSE else nouns.by_wnid(wnid)
        if known[index] is None and placement["wnid"] not in ("", NO_SENSE):
            raise ColdshotError(f"The hierarchy file gives the wnid {wnid}, which this WordNet lacks.")
    return known
