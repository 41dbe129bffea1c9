"""The data from which the report draws its gallery: a row for each image, and pictures for as many as fit."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice, zip_longest
from typing import Any, NamedTuple

import numpy as np

from coldshot.evaluation.findings import Findings
from coldshot.methods.arrays import Indices
from coldshot.methods.table import row_of
from coldshot.report.html import picture, short

MOST_ROWS, MOST_PICTURES, PICTURE_BYTES = 25_000, 2500, 5_000_000  # which keep the page near 10 MB
SENTENCE, PHRASE = "sentence", "phrase"

# From a kind of text, some rows of the predictions and a class for each, to that class's text that fits best.
Explain = Callable[[str, Sequence[int], Sequence[int]], Sequence[str | None]]


class Chosen(NamedTuple):
    """Rows of the predictions."""

    rows: Indices
    pictures: dict[int, bytes]


def choose(findings: Findings, hashes: Sequence[str], pictures: Mapping[str, bytes]) -> Chosen:
    """They are taken in turn from each tag and from the classes, so that no filter comes up empty."""
    by_doubt, by_class = np.argsort(findings.confidence, kind="stable"), defaultdict(list)
    for row in sorted(range(len(hashes)), key=hashes.__getitem__):
        by_class[findings.predictions[row]].append(row)
    tagged = [by_doubt[mask[by_doubt]].tolist() for mask in findings.tags.values()]
    order = dict.fromkeys(_in_turn(_in_turn(*by_class.values()), _in_turn(*tagged)))
    rows, shown, room = [*islice(order, MOST_ROWS)], {}, PICTURE_BYTES
    for row in islice((row for row in rows if pictures.get(hashes[row])), MOST_PICTURES):
        if (room := room - len(pictures[hashes[row]])) < 0:
            break
        shown[row] = pictures[hashes[row]]
    return Chosen(np.sort(rows), shown)


def _in_turn(*lists: Iterable[int]) -> Iterator[int]:
    return (row for row in chain.from_iterable(zip_longest(*lists)) if row is not None)


def data_of(
    findings: Findings, chosen: Chosen, metrics: Mapping[str, Any], explain: Explain, differences: Sequence[Any]
) -> dict[str, Any]:
    """For report.js. A class is its number, and a share is in thousandths."""
    rows, names = chosen.rows, findings.names
    places = {row: place for place, row in enumerate(rows.tolist())}
    answers = findings.every_answer()
    reasons = {method: _kind_of_reason(method, metrics.get("own_methods", ())) for method in answers}
    texts, best = dict[str, int](), dict[str, dict[str, int]]()
    for kind in (SENTENCE, PHRASE):
        methods = [method for method in answers if reasons[method] == kind]
        pairs = sorted({(row, int(answers[method][row])) for row in chosen.pictures for method in methods})
        found = explain(kind, [row for row, _ in pairs], [index for _, index in pairs]) if pairs else []
        best[kind] = {
            f"{places[row]} {index}": texts.setdefault(short(text), len(texts))
            for (row, index), text in zip(pairs, found, strict=True)
            if text
        }
    five, shares = findings.likeliest
    background = findings.chosen["background"].take(rows).to_pylist()
    data = {
        "method": metrics["predictions_by"],
        "names": [*map(short, names.values())],
        "paths": [*map(short, findings.chosen["path"].take(rows).to_pylist())],
        "answer": findings.numbers(findings.chosen["prediction"])[rows].tolist(),
        "truth": findings.truth[rows].tolist(),
        "five": five[rows].tolist(),
        "shares": np.where(np.isnan(shares), None, np.nan_to_num(1000 * shares).round().astype(int))[rows].tolist(),  # type: ignore[call-overload]
        "tags": {tag: np.flatnonzero(mask[rows]).tolist() for tag, mask in findings.tags.items()},
        "answers": {method: own[rows].tolist() for method, own in answers.items()},
        "background": {place: short(name) for place, name in enumerate(background) if name},
        "before": {
            places[row]: short(names.get(findings.before[row], findings.before[row] or "none"))
            for row in rows[findings.tags["changed"][rows]].tolist()
        },
        "pictures": {places[row]: picture(webp) for row, webp in chosen.pictures.items()},
    }
    return data | {"reasons": reasons, "texts": [*texts], "best": best, "differences": differences}


def _kind_of_reason(method: str, own: Sequence[str]) -> str | None:
    row = row_of(method, own)
    return PHRASE if row.stage == "rerank" else SENTENCE if row.for_each == "descriptions" else None
