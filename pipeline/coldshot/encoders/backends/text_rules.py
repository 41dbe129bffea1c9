"""How a checkpoint wants its text, beyond what its tokenizer does."""

from collections.abc import Mapping
from typing import Any, NamedTuple


class TextRule(NamedTuple):
    lower_case: bool
    # Pad on the right to the full length and pass no mask. Otherwise: pad to the longest, and mask the padding.
    full_length: bool


def text_rule(config: Mapping[str, Any]) -> TextRule:
    """SigLIP pools the last position, padding or not, and was trained on lower case.

    SigLIP 1's tokenizer lower-cases by itself, and drops punctuation. SigLIP 2's does neither, and capitals take
    it near to chance, while dropping punctuation gains nothing clear (see docs/models.md). So one rule serves
    both, which is as well: their `model_type` is the same.
    """
    text_tower = (config.get("text_config") or {}).get("model_type") or config.get("model_type", "")
    is_siglip = text_tower.startswith("siglip")
    return TextRule(lower_case=is_siglip, full_length=is_siglip)
