"""The order in which an audit is drawn, and how much of a filled-in one is still a random sample."""

from collections.abc import Container, Sequence
from typing import NamedTuple

from coldshot.console import say
from coldshot.hashing import hash_bytes
from coldshot.userfiles.label_files import AUDIT


class AuditRow(NamedTuple):
    path: str
    sha256: str
    draw: int  # its number in the draw, or 0 in a file without those
    filled: bool


def draw_key(purpose: str, sha256: str) -> str:
    """Sorting by this shuffles the images, in a way that owes nothing to their paths or to a classifier."""
    return hash_bytes(f"{purpose} {sha256}".encode())


def random_part(file: str, rows: Sequence[AuditRow], labelled: Container[str], draws: Container[int]) -> set[str]:
    """The hashes of the rows of one file that count as a random sample.

    Those are the rows down to the first gap, in the order of the draw: were the hard images passed over, the rest would
    flatter. A gap is a blank whose image is not `labelled` in another file, or a deleted row, whose number is not among
    the `draws` of any file. If a file with gaps has been sorted, the sorting chose the rows, and none counts.
    """
    drawn = sorted(rows, key=lambda row: (row.draw, draw_key(AUDIT, row.sha256)))
    reached = drawn[: max((place + 1 for place, row in enumerate(drawn) if row.filled), default=0)]
    for place, row in enumerate(reached):
        if place and row.draw > 1 and row.draw - 1 not in draws:
            gap, mend = f"lacks the row whose `draw` is {row.draw - 1}", "Put the deleted rows back"
        elif not row.filled and row.sha256 not in labelled:
            gap, mend = f"has no label for {row.path}", "Fill in the blanks"
        else:
            continue
        counted = reached[:place] if drawn == list(rows) else []
        lost = sum(row.filled for row in reached[len(counted) :])
        fault = f"the {lost} labels after it" if counted else f"its {lost} labels"
        order = "" if drawn == list(rows) else "is not in the order of its draw, and "
        say(
            f"{file}: the audit {order}{gap}. So {fault} are no random sample, and are used as shots. "
            f"{mend}, with `unsure` where you cannot tell."
        )
        return {row.sha256 for row in counted}
    return {row.sha256 for row in reached}
