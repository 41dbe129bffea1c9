"""The labels that the user gave, matched to the stored images."""

from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from coldshot.classifier.decisions import NOT_GIVEN
from coldshot.dataset.label_use import PUT_ASIDE, TRAIN, UNSURE
from coldshot.methods.arrays import Indices
from coldshot.store.images import Images
from coldshot.userfiles.label_files import SHOT

UNDECIDED = -3  # in place of a class, for an audit's row that is marked unsure. Calibration takes it for an error


class Given(NamedTuple):
    """The labels from label files and from the calibration split, with a row for each distinct image."""

    labels: Indices  # a class, UNLISTED, UNDECIDED or NOT_GIVEN
    taught: NDArray[np.bool_]  # the label is a shot
    scored: NDArray[np.bool_]  # the dataset has its own label for the image too
    unsure: NDArray[np.bool_]  # the user has looked, and could not tell
    train: dict[str, int]  # by hash, the labels that replace a train split's

    @classmethod
    def of(cls, table: pa.Table, images: Images) -> Self:
        labels = np.full(len(images.hashes), NOT_GIVEN)
        taught, scored, unsure = np.zeros((3, len(images.hashes)), bool)
        hashes, classes, purposes = (table[name].to_numpy() for name in ("sha256", "class_index", "purpose"))
        here = (rows := images.rows(hashes)) >= 0
        labels[rows[here]] = np.select([purposes == UNSURE, purposes == PUT_ASIDE], [UNDECIDED, NOT_GIVEN], classes)[
            here
        ]
        taught[rows[here]], unsure[rows[here]] = purposes[here] == SHOT, np.isin(purposes[here], [UNSURE, PUT_ASIDE])
        if "scored" in table.column_names:  # release 0.2.0 had no such column
            scored[rows[here]] = table["scored"].to_numpy()[here]
        train = dict(zip(hashes[purposes == TRAIN], classes[purposes == TRAIN].tolist(), strict=True))
        return cls(labels, taught, scored, unsure, train)

    @property
    def own(self) -> Indices:
        """The labels that win in the predictions, and NOT_GIVEN elsewhere."""
        return np.where(self.labels == UNDECIDED, NOT_GIVEN, self.labels)

    @property
    def sample(self) -> Indices:
        """The rows of the labelled random sample."""
        return np.flatnonzero((self.labels != NOT_GIVEN) & ~self.taught)
