"""How many errors are likely left, and whether to go on."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from coldshot.evaluation.wording import counted
from coldshot.review.learner import Fit

RECENT, FEW_CORRECTED = 30, 0.1  # checking has stopped paying when so small a share of so many answers were corrections
FEW_ERRORS = 0.02  # of all the images


def advice(fit: Fit, is_open: NDArray[np.bool_], images: int, corrected: Sequence[bool]) -> dict[str, Any]:
    """`is_open` marks the images without an answer. `corrected` tells of each recent answer if it changed the guess.

    The classifier may be too sure of itself, so without an audit only the person's own answers can say to stop.
    """
    errors, doubted = float((1 - fit.confidence[is_open]).sum()), int((is_open & ~fit.accepted).sum())
    seen = f"You corrected {sum(corrected)} of the last {len(corrected)}. " * bool(corrected)
    is_proven = bool(fit.accepted[is_open].any())
    is_quiet = len(corrected) == RECENT and sum(corrected) <= FEW_CORRECTED * RECENT and errors <= FEW_ERRORS * images
    if not is_open.any():
        text = "Every image has an answer."
    elif is_proven and doubted:
        text = f"{seen}The audit accepts all but {counted(doubted, 'image')}. Check those, and stop."
    elif is_proven:
        text = "You can stop: the audit accepts all the images that are left."
    elif is_quiet:
        text = f"{seen}You can stop. An audit would tell how accurate the rest is."
    else:
        text = f"{seen}Go on until few in {RECENT} need correcting."
    is_done = not doubted or (is_quiet and not is_proven)
    return {"advice": _errors_left(fit, errors, int(is_open.sum())) + text, "done": is_done}


def _errors_left(fit: Fit, errors: float, left: int) -> str:
    likely = f"About {errors:,.0f} of the rest may be wrong" if errors >= 1 else "Hardly any of the rest are wrong"
    if fit.audit:  # a small one can miss a few errors in a hundred
        most = max(errors, left * (1 - fit.audit["top1_low"] / 100))
        return f"{likely}, and by the audit at most {most:,.0f}. " * bool(left)
    return f"{likely}, by the classifier's own guess. " * bool(left)
