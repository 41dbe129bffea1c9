"""Which images the report shows, within its size, and what it says of each."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, zip_longest
from typing import Any

import numpy as np

from coldshot.evaluation.findings import Findings
from coldshot.methods.ranking import PLACES

MOST_BYTES = 7_500_000
MOST_CARDS = 2500
CARD_BYTES = 600  # of markup and sentences


def choose(findings: Findings, hashes: Sequence[str], pictures: Mapping[str, bytes], texts: Sequence[int]) -> list[int]:
    """Rows of the predictions, taken in turn from each tag and from the classes, so that no filter comes up empty.

    `texts` holds the bytes of each row's path and class names.
    """
    by_doubt = np.argsort(findings.confidence, kind="stable")
    if pictures:  # past the limit on thumbnails, only some have one
        by_doubt = by_doubt[[hashes[row] in pictures for row in by_doubt]]
    by_class = defaultdict(list)
    for row in sorted(by_doubt.tolist(), key=hashes.__getitem__):
        by_class[findings.predictions[row]].append(row)
    spread = _in_turn(*by_class.values())
    tagged = [
        by_doubt[mask[by_doubt]][:: -1 if tag == "suspect" else 1].tolist() for tag, mask in findings.tags.items()
    ]
    chosen: dict[int, None] = {}
    size = 0
    for row in _in_turn(spread, _in_turn(*tagged)):
        if row not in chosen:
            size += CARD_BYTES + texts[row] + len(pictures.get(hashes[row], b"")) * 4 // 3
            if size > MOST_BYTES or len(chosen) == MOST_CARDS:
                break
            chosen[row] = None
    return list(chosen)


def _in_turn(*lists: Sequence[int] | Iterator[int]) -> Iterator[int]:
    return (row for row in chain.from_iterable(zip_longest(*lists)) if row is not None)


def cards(findings: Findings, rows: Sequence[int], names: Mapping[str, str]) -> Iterator[dict[str, Any]]:
    for row, card in zip(rows, findings.chosen.take(np.array(rows, int)).to_pylist(), strict=True):
        tags = [tag for tag, mask in findings.tags.items() if mask[row]]
        yield card | {
            "tags": tags,
            "five": [names[key] for place in range(PLACES) if (key := card[f"top{place + 1}"])],
            "before": names.get(findings.before[row], findings.before[row]) if "changed" in tags else None,
            "moved": (names[findings.base[row]], names[findings.reranked[row]]) if "moved" in tags else None,
        }
