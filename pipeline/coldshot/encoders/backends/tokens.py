"""Texts to token ids, by a checkpoint's own tokenizer and text rule."""

import threading
from collections.abc import Sequence
from typing import Any

from coldshot.encoders.backends.pretrained import load_part
from coldshot.encoders.checkpoint import Checkpoint

Ids = list[int]


class Tokens:
    def __init__(self, checkpoint: Checkpoint, positions: int) -> None:
        self._rule = checkpoint.text_rule
        self._lock = threading.Lock()  # the tokenizer keeps its truncation as a setting, which each call changes
        # With `split_special_tokens`, a "<|endoftext|>" inside a text is text.
        options = {"padding_side": "right", "truncation_side": "right", "split_special_tokens": True}
        self._tokenizer = load_part("AutoTokenizer", checkpoint.name, checkpoint.folder(), **options)
        self.limit = positions if self._rule.full_length else min(positions, int(self._tokenizer.model_max_length))

    def split(self, texts: Sequence[str]) -> tuple[list[Ids], list[bool]]:
        """Each text's ids, and whether it was cut at the limit."""
        ruled = [text.lower() if self._rule.lower_case else text for text in texts]
        ids = self._ids(ruled, self.limit + 1)
        cut = [len(one) > self.limit for one in ids]
        return self._ids(ruled, self.limit) if any(cut) else ids, cut

    def padded(self, ids: Sequence[Ids]) -> dict[str, Any]:
        """A batch as the model takes it."""
        full = self._rule.full_length
        shape = {"padding": "max_length", "max_length": self.limit} if full else {"padding": "longest"}
        batch = {"input_ids": list(ids)}
        return dict(self._tokenizer.pad(batch, return_attention_mask=not full, return_tensors="pt", **shape))

    def _ids(self, texts: list[str], most: int) -> list[Ids]:
        with self._lock:
            encoded = self._tokenizer(texts, truncation=True, max_length=most, return_attention_mask=False)
        return list(encoded["input_ids"])
