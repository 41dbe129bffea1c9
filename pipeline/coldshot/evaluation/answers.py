"""What the methods' stages wrote, joined to the files and to the labels that the user gave."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from coldshot.classifier import score_table as rankings
from coldshot.classifier.decisions import NOT_GIVEN, Answer
from coldshot.errors import ColdshotError
from coldshot.methods.arrays import Indices
from coldshot.methods.ranking import Ranking
from coldshot.methods.recommended.posterior import Beliefs
from coldshot.project.layout import DatasetPaths
from coldshot.store.outputs.tables import as_matrix, read_table
from coldshot.userfiles.label_files import SHOT


class Answers(NamedTuple):
    """Each has a row for each distinct image, in the store's order."""

    places: dict[str, int]  # by hash
    methods: dict[str, Answer]
    votes: NDArray[np.int32]
    flags: dict[str, NDArray[np.bool_]]
    choices: pa.Table
    own: Indices  # the class from a label file or the calibration split, or NOT_GIVEN
    taught: NDArray[np.bool_]  # that label was a shot

    def rows(self, images: pa.Table) -> Indices:
        try:
            return np.array([self.places[sha256] for sha256 in images["sha256"].to_pylist()], np.intp)
        except KeyError:
            raise _out_of_step() from None

    @property
    def sample(self) -> Indices:
        """The rows of the labelled random sample."""
        return np.flatnonzero((self.own != NOT_GIVEN) & ~self.taught)


def read_answers(paths: DatasetPaths) -> Answers:
    flags, votes, beliefs = map(read_table, (paths.flags, paths.votes, paths.beliefs))
    ranked = [*map(read_table, (paths.rankings, paths.reranked, paths.described, paths.adapted, paths.recommended))]
    if any(len(t) and not t["sha256"][: len(flags)].equals(flags["sha256"]) for t in (*ranked, votes, beliefs)):
        raise _out_of_step()
    places = {sha256: row for row, sha256 in enumerate(flags["sha256"].to_pylist())}
    own, taught = np.full(len(places), NOT_GIVEN), np.zeros(len(places), bool)
    for row in read_table(paths.given).to_pylist():
        if (place := places.get(row["sha256"])) is not None:
            own[place], taught[place] = row["class_index"], row["purpose"] == SHOT
    believed = rankings.from_table(beliefs, Beliefs)
    by_method = {name: ranking for table in ranked for name, ranking in rankings.from_table(table, Ranking).items()}
    return Answers(
        places,
        {name: Answer(ranking, believed.get(name)) for name, ranking in by_method.items()},
        as_matrix(votes["votes"]),
        {test: flags[test].to_numpy() for test in flags.column_names if test != "sha256"},
        pa.concat_tables(map(read_table, (paths.choices, paths.shot_choices))),
        own,
        taught,
    )


def _out_of_step() -> ColdshotError:
    return ColdshotError("Some images have not been classified yet. Run `dvc repro`.")
