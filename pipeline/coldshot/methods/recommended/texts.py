"""The text side of the recommended classifiers, which all three share."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Self

import numpy as np

from coldshot.methods.arrays import Floats, Indices, ensemble, unit
from coldshot.methods.recommended.few_shot import Examples, fit_few_shot
from coldshot.methods.recommended.head import Head
from coldshot.methods.recommended.posterior import Seen
from coldshot.methods.recommended.zero_shot import Mixture

AT_ONCE = 8192


class Texts(NamedTuple):
    """All that the texts give. The ensembles `listed` (K, d) and `background` (B, d) give logits as they are."""

    mixture: Mixture
    listed: Floats
    background: Floats

    @classmethod
    def of(cls, vectors: Floats, members: Mapping[str, Indices], described: Sequence[Floats], scale: float) -> Self:
        """`members` holds each group of prompts, as rows (T, K) of `vectors`. `described` may hold class vectors."""
        prompts = np.concatenate([members[group] for group in ("templates", "contexts") if group in members])
        hint = [vectors[rows] for rows in members.get("domain", ())]
        listed = scale * ensemble(vectors, members["templates"])
        background = scale * ensemble(vectors, members["background"]) if "background" in members else listed[:0]
        return cls(Mixture.of(vectors, prompts, [*described, *hint], scale), listed, background)

    def see(self, vectors: Floats) -> Seen:
        images = unit(vectors)
        parts = [self.mixture.logits(images[at : at + AT_ONCE]) for at in range(0, len(images), AT_ONCE)]
        return Seen(images, parts[0] if len(parts) == 1 else np.concatenate(parts))

    def background_lead(self, images: Floats) -> tuple[Floats, Indices]:
        """By how much the best background class beats the best listed one, and which it is, or -1 if it does not."""
        if not len(self.background):
            return np.full(len(images), -np.inf, np.float32), np.full(len(images), -1)
        scores = images @ self.background.T
        lead = scores.max(axis=1) - (images @ self.listed.T).max(axis=1)
        return lead, np.where(lead > 0, scores.argmax(axis=1), -1)

    def head(self, examples: Sequence[Examples] = (), proportions: Floats | None = None) -> Head:
        """few_shot's, or without examples zero_shot's."""
        if not any(len(part.labels) for part in examples):
            return Head.neutral(self.mixture.classes).with_proportions(proportions)
        joined = Examples.join(examples)
        return fit_few_shot(joined, self.see(joined.plain).logits, self.mixture.classes).with_proportions(proportions)
