"""suspects.csv: the files whose label may be wrong, in any split whose vectors are stored."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from scipy.special import expit

from coldshot.config.views import View
from coldshot.dataset.label_use import CALIBRATION, PUT_ASIDE, TRAIN, UNSURE
from coldshot.methods.arrays import Floats, Indices, unit
from coldshot.methods.suspects import judge
from coldshot.store.images import Images
from coldshot.userfiles.label_files import SHOT

LIKELY = 0.5  # from this chance of being wrong, the report calls a label likely to be wrong
LISTED = 0.05  # from this one it is listed, as is any label to which cross-validation prefers another class
SUSPECTS = pa.schema(
    dict.fromkeys(("path", "label", "prediction"), pa.string())
    | dict.fromkeys(("confidence", "wrong"), pa.float64())
    | dict.fromkeys(("split", "sha256"), pa.string())
)


def find_suspects(
    manifest: pa.Table, classes: pa.Table, given: pa.Table, stores: Sequence[Images], texts: Floats
) -> pa.Table:
    """The likeliest first. `texts` (K, d) give the text's logits.

    A label that the user has given in place of the dataset's has had its second look, so it teaches and is not listed.
    An audit's has no part: it may not teach, and to mend only those that a classifier disputes would flatter it.
    """
    ids = classes["id"].combine_chunks()
    given = given.filter(~np.isin(given["purpose"].to_numpy(), [CALIBRATION, UNSURE, PUT_ASIDE]))
    places = pc.index_in(manifest["sha256"], given["sha256"].combine_chunks())
    own, is_own = given.take(places), places.is_valid().to_numpy()
    labels = pc.coalesce(own["class_index"], pc.index_in(manifest["label"], ids), -1).to_numpy()
    hashes = manifest["sha256"].to_numpy()
    is_usable = (_homes(stores, hashes) >= 0) & (~is_own | np.isin(own["purpose"].to_numpy(), [SHOT, TRAIN]))
    files = np.flatnonzero(is_usable & (labels >= 0))
    if len(ids) < 2 or not len(files):
        return SUSPECTS.empty_table()

    # Copies under one label are judged once. Under two labels they are judged in one fold.
    numbers = np.unique(hashes[files].astype("S"), return_inverse=True)[1]
    _, firsts, items = np.unique(numbers * len(ids) + labels[files], return_index=True, return_inverse=True)
    judged, details = files[firsts], [store.detail for store in stores if store.detail]
    images = stored_vectors(stores, hashes[judged])
    detail = stored_vectors(details, hashes[judged]) if len(details) == len(stores) else None
    verdicts = judge(unit(images), detail, labels[judged].astype(np.intp), numbers[firsts], texts)

    odds, best, confidence = (column[items] for column in verdicts)
    checked = (is_own & manifest["label"].is_valid().to_numpy())[files]
    order = np.argsort(-odds, kind="stable")
    order = order[(((expit(odds) >= LISTED) | (best != labels[files])) & ~checked)[order]]
    found = manifest.take(files[order])
    answers = (ids.take(labels[files[order]]), ids.take(best[order]), confidence[order], expit(odds[order]))
    return pa.table([found["path"], *answers, found["split"], found["sha256"]], schema=SUSPECTS)


def _homes(stores: Sequence[Images], hashes: NDArray[np.object_]) -> Indices:
    """The number of the first store that has each image, or -1."""
    held = np.array([store.rows(hashes) >= 0 for store in stores])
    return np.where(held.any(axis=0), held.argmax(axis=0), -1)


def stored_vectors(stores: Sequence[Images], hashes: NDArray[np.object_]) -> Floats:
    """(n, d): the plain view of each image, from whichever store has it."""
    homes = _homes(stores, hashes)
    parts = [stores[home].take(View.RAW, stores[home].rows(hashes[homes == home])) for home in np.unique(homes)]
    return np.concatenate(parts)[np.argsort(homes, kind="stable").argsort()]


def among(files: pa.Table, suspects: pa.Table) -> NDArray[np.bool_]:
    """Which rows of the manifest are these suspects."""
    listed = set(zip(suspects["path"].to_pylist(), suspects["sha256"].to_pylist(), strict=True))
    return np.array([key in listed for key in zip(files["path"].to_pylist(), files["sha256"].to_pylist(), strict=True)])
