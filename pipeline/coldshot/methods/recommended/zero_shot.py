"""`zero_shot`: a class is a mixture of its prompts, so each image is judged by the prompts that suit it."""

from typing import NamedTuple, Self

import numpy as np

from coldshot.methods.arrays import Floats, Indices, log_sum, unit

ADVICE_WEIGHT = 0.5
SHORTLIST = 16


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
        mean, advised = prompts.mean(axis=1), ADVICE_WEIGHT * sum(map(unit, advice))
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
        return logits
