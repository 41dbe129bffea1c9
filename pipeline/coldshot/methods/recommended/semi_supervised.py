"""`semi_supervised`: `transductive`, started from the shots and held to their labels."""

from coldshot.methods.recommended.evidence import Evidence
from coldshot.methods.recommended.few_shot import Labelled
from coldshot.methods.recommended.head import Head
from coldshot.methods.recommended.transductive import fit_to_images


def fit(evidence: Evidence) -> Head | None:
    """None without shots."""
    return fit_to_images(evidence, Labelled(evidence.shots, evidence)) if evidence.shots else None
