"""What the figures are out of and what they show, in the same sentences for the terminal and the report.

The metrics of release 0.2.0 lack the keys that are read with `get`.
"""

from collections.abc import Iterator, Mapping
from typing import Any

Metrics = Mapping[str, Any]


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def out_of(metrics: Metrics) -> str:
    total, audited = metrics["images"]["labelled"], metrics.get("scored", {}).get("audited", 0)
    return f"of {counted(total, 'audited image')}" if audited == total else f"of {total:,} that have a label"


def scoring_notes(metrics: Metrics) -> Iterator[str]:
    """All that the headline's reader must know of how it was counted."""
    counts = metrics.get("scored", {})
    if none := counts.get("none"):
        flagged, listed = counts["none_flagged"], metrics["methods"][metrics["predictions_by"]]["top1_listed"]
        yield (
            f"That includes {counted(none, 'image')} of no class: {flagged:,} flagged as strays and so right, "
            f"{none - flagged:,} wrong."
        ) + ("" if listed is None else f" Of the others, {listed:.1f}% are right.")
    if (unsure := counts.get("unsure")) and metrics["methods"]:
        yield f"It leaves out {counted(unsure, 'image')} marked unsure, and the interval allows for any label there."
    if taught := counts.get("cross_fitted"):
        yield f"It includes {counted(taught, 'image')} that you labelled, as answered without your label."
    if contradicted := counts.get("contradicted"):
        yield (
            f"You differ from the dataset's label on {counted(contradicted, 'image')}. "
            "Yours is the prediction, and the dataset's is still the one that scores."
        )


def trust_notes(metrics: Metrics) -> Iterator[str]:
    if not (trust := metrics.get("trust")) or trust["accepted"] is None:
        return
    sample, wanted = f"{trust['images']:,}", f"{trust['promised_precision']:g}%"
    if "more_labels" not in trust:
        share = f"{trust['accepted']:.1f}%"
        yield f"By a sample of {sample}, {share} of the other images can be accepted at {wanted} precision."
        return
    yield f"A sample of {sample} does not show {wanted} precision, so no image is accepted."
    if shown := trust["shown_precision"]:
        yield (
            f"It shows {shown}% for {trust['shown_accepted']:.1f}% of the other images. "
            f"`confidence.precision: {shown / 100:g}` accepts those."
        )
    more, left = trust["more_labels"], metrics["images"]["predicted"] - metrics["images"]["given"]
    if not more:
        yield "A larger sample is unlikely to help: even the surest answers are wrong too often. More shots may."
    elif more >= left:
        yield f"To show {wanted} would take about {more:,} more audited labels, and {left:,} images are left."
    else:
        share = f"{trust['more_accepted']:.0f}%"
        yield f"About {more:,} more audited labels would probably show {wanted}, for {share} of the rest."
