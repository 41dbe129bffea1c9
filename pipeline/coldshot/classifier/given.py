"""The labels that the user gave, matched to the stored images."""

from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from coldshot.classifier.decisions import NOT_GIVEN
from coldshot.methods.arrays import Indices
from coldshot.store.images import Images
from coldshot.userfiles.label_files import SHOT


class Given(NamedTuple):
    """The labels from label files and from the calibration split, with a row for each distinct image."""

    labels: Indices  # a class, UNLISTED or NOT_GIVEN
    taught: NDArray[np.bool_]  # the label is a shot

    @classmethod
    def of(cls, table: pa.Table, images: Images) -> Self:
        labels, taught = np.full(len(images.hashes), NOT_GIVEN), np.zeros(len(images.hashes), bool)
        rows = images.rows(table["sha256"].to_pylist())
        labels[rows[rows >= 0]] = table["class_index"].to_numpy()[rows >= 0]
        taught[rows[rows >= 0]] = table["purpose"].to_numpy()[rows >= 0] == SHOT
        return cls(labels, taught)

    @property
    def sample(self) -> Indices:
        """The rows of the labelled random sample."""
        return np.flatnonzero((self.labels != NOT_GIVEN) & ~self.taught)
