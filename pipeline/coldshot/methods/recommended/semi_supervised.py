"""`semi_supervised`: the text, the shots and the unlabelled images together."""

from coldshot.methods.recommended import few_shot
from coldshot.methods.recommended.evidence import Evidence
from coldshot.methods.recommended.head import Head


def fit(evidence: Evidence) -> Head | None:
    """None without shots."""
    return few_shot.fit(evidence)
