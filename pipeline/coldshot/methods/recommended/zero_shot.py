"""`zero_shot`: a class is a mixture of its prompts, so each image is judged by the prompts that suit it."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from coldshot.methods.arrays import Floats, Indices, ensemble, log_sum, unit
from coldshot.methods.examples import features_of
from coldshot.methods.recommended.evidence import Evidence
from coldshot.methods.recommended.head import Head, Seen
from coldshot.methods.ties import first_twins, level

ADVICE_WEIGHT = 0.5  # of the descriptions' logit, and of the hint's, beside the prompts'
SHORTLIST = 16  # classes that get the whole mixture, which keeps 1,000 classes quick
AT_ONCE = 8192  # images, to bound the memory


class Mixture(NamedTuple):
    """`prompts` (K, T, d) and `linear` (K, d) give logits as they are. `classes` (K, d) are unit vectors."""

    prompts: Floats
    linear: Floats
    classes: Floats
    share: float  # of the prompts, in a logit

    @classmethod
    def of(cls, texts: Floats, members: Indices, advice: list[Floats], scale: float) -> Self:
        """`members` (T, K) are rows of `texts`. `advice` holds more class vectors (K, d): descriptions, a hint."""
        prompts = np.empty((*members.T.shape, texts.shape[1]), np.float32)
        for template, rows in enumerate(members):
            prompts[:, template] = scale * unit(texts[rows])
        share = 1 / (1 + ADVICE_WEIGHT * len(advice))
        mean: Any = prompts.mean(axis=1)
        advised = ADVICE_WEIGHT * sum(map(unit, advice))
        return cls(prompts, share * (mean + scale * advised), unit(unit(mean) + advised), share)

    def logits(self, images: Floats) -> Floats:
        """(n, K) for unit images. The mean over prompts picks a shortlist, which then gets the log of the mean exp."""
        logits: Floats = images @ self.linear.T
        count = min(SHORTLIST, logits.shape[1])
        listed = np.argpartition(logits, -count, axis=1)[:, -count:].ravel()
        order = np.argsort(listed, kind="stable")
        gains = np.empty(len(listed), np.float32)
        for pairs in np.split(order, np.flatnonzero(np.diff(listed[order])) + 1) if len(order) else ():
            each = images[pairs // count] @ self.prompts[listed[pairs[0]]].T
            gains[pairs] = log_sum(each) - each.mean(axis=1) - np.log(each.shape[1])
        # The other classes get the least gain on the shortlist, so none of them overtakes it.
        least = self.share * gains.reshape(-1, count).min(axis=1)
        rows = np.arange(len(listed)) // count
        logits[rows, listed] += self.share * gains - least[rows]
        logits += least[:, None]
        return level(logits, first_twins(self.classes), np.inf)  # one twin may have missed the shortlist


class Texts(NamedTuple):
    """The text side, which every recommended method shares."""

    mixture: Mixture
    listed: Floats  # (K, d): the ensemble of the templates, times the logit scale
    background: Floats  # (B, d): the same for the background classes

    @classmethod
    def of(cls, vectors: Floats, members: Mapping[str, Indices], described: Sequence[Floats], scale: float) -> Self:
        """`members` holds each group of prompts, as rows (T, K) of `vectors`. `described` may hold class vectors."""
        prompts = np.concatenate([members[group] for group in ("templates", "contexts") if group in members])
        hint = [vectors[rows] for rows in members.get("domain", ())]
        listed = scale * ensemble(vectors, members["templates"])
        background = scale * ensemble(vectors, members["background"]) if "background" in members else listed[:0]
        return cls(Mixture.of(vectors, prompts, [*described, *hint], scale), listed, background)

    def see(self, vectors: Floats, detail: Floats | None = None) -> Seen:
        """From image vectors (n, d), and any `detail` (n, d), which the text does not see."""
        features = features_of(vectors, detail)
        images = features[:, : vectors.shape[1]]
        parts = [self.mixture.logits(images[at : at + AT_ONCE]) for at in range(0, len(images), AT_ONCE)]
        return Seen(features, parts[0] if len(parts) == 1 else np.concatenate(parts))

    def background_lead(self, vectors: Floats) -> tuple[Floats, Indices]:
        """By how much the best background class beats the best listed one, and which it is, or -1 if it does not."""
        if not len(self.background):
            return np.full(len(vectors), -np.inf, np.float32), np.full(len(vectors), -1)
        images = unit(vectors)
        scores = level(images @ self.background.T, first_twins(self.background))
        lead = scores.max(axis=1) - (images @ self.listed.T).max(axis=1)
        return lead, np.where(lead > 0, scores.argmax(axis=1), -1)


def fit(evidence: Evidence) -> Head:
    return Head.neutral(evidence.classes).with_proportions(evidence.proportions)
