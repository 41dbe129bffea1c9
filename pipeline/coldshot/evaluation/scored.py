"""The images that are scored, and the labels that they are scored against.

Those are the dataset's own and the audits'. A label that the user chose to give neither adds an image nor takes one
away, and does not replace the dataset's: people correct what a method got wrong, so either would flatter it.
"""

from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from coldshot.classifier.decisions import NOT_GIVEN
from coldshot.classifier.given import UNDECIDED, Given
from coldshot.classifier.scores import Scores
from coldshot.dataset.label_use import UNLISTED
from coldshot.methods.arrays import Indices

Mask = NDArray[np.bool_]


class Scored(NamedTuple):
    """Each array has a row for each file that gets a prediction."""

    labels: Indices  # a class, UNLISTED, UNDECIDED or NOT_GIVEN
    audited: Mask
    chosen: Indices  # the label that the user chose to give, or NOT_GIVEN

    @classmethod
    def of(cls, images: pa.Table, classes: pa.Table, given: Given, rows: Indices) -> Self:
        places = {class_id: index for index, class_id in enumerate(classes["id"].to_pylist())}
        dataset = np.array([NOT_GIVEN if label is None else places[label] for label in images["label"].to_pylist()])
        labels, taught = given.labels[rows], given.taught[rows]
        audited = (labels != NOT_GIVEN) & ~taught & ((labels != UNDECIDED) | (dataset == NOT_GIVEN))
        return cls(np.where(audited, labels, dataset), audited, np.where(taught, labels, NOT_GIVEN))

    @property
    def listed(self) -> Mask:
        """Scored, and of one of the classes."""
        return self.labels >= 0

    @property
    def known(self) -> Mask:
        """Scored, be it of a class or of none."""
        return np.asarray(self.listed | (self.labels == UNLISTED))

    @property
    def unsure(self) -> int:
        return int((self.labels == UNDECIDED).sum())

    def answers(self, scores: Scores) -> Indices:
        """A method's best classes (n, 5). For an image of no class, to flag it as a stray is the right answer."""
        best = scores.ranking.classes.copy()
        best[(self.labels == UNLISTED) & scores.stray, 0] = UNLISTED
        return best

    def counts(self, scores: Scores) -> dict[str, int]:
        """What the accuracy of the method with these scores is out of."""
        none, taught = self.labels == UNLISTED, self.known & (self.chosen != NOT_GIVEN)
        masks = {
            "audited": self.audited & self.known,
            "none": none,
            "none_flagged": none & (self.answers(scores)[:, 0] == UNLISTED),
            "cross_fitted": taught,
            "contradicted": taught & (self.chosen != self.labels),
        }
        return {name: int(mask.sum()) for name, mask in masks.items()} | {"unsure": self.unsure}
