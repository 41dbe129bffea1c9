"""The vectors of a dataset's prompts and sentences, arranged by class."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa

from coldshot.errors import ColdshotError
from coldshot.methods.arrays import Floats, Indices, ensemble
from coldshot.methods.recommended.zero_shot import Texts
from coldshot.methods.table import CONTROL, of_stage
from coldshot.methods.vdt.descriptions import sentence_ensemble


class TextVectors:
    """Vectors (m, d) for distinct texts, from a store or straight from the pool."""

    def __init__(self, texts: Iterable[str], vectors: Floats, scale: float) -> None:
        self._rows, self.vectors, self.scale = {text: row for row, text in enumerate(texts)}, vectors, scale

    def rows(self, table: pa.Table) -> Indices:
        """For the column `text`."""
        try:
            return np.array([self._rows[text] for text in table["text"].to_pylist()], np.intp)
        except KeyError:
            raise ColdshotError("Some texts have not been encoded yet. Run `dvc repro`.") from None

    def of(self, table: pa.Table) -> Floats:
        return self.vectors[self.rows(table)]


class Prompts:
    """For each group of prompts, `members` has the rows (T, K) of `vectors` for its templates and classes."""

    def __init__(self, table: pa.Table, stored: TextVectors, rule: str = "unit_mean") -> None:
        """`rule` is `prompts.ensemble`."""
        rows, groups, classes = stored.rows(table), table["method"].to_numpy(), table["class_index"].to_numpy()
        masks = {group: groups == group for group in dict.fromkeys(groups)}
        self.members = {group: rows[mask].reshape(-1, classes[mask].max() + 1) for group, mask in masks.items()}
        self.vectors, self.count, self._renormalise = (
            stored.vectors,
            self.members["templates"].shape[1],
            rule == "unit_mean",
        )
        # The model's bias is the same for every class, so no ranking or softmax needs it.
        self.scale = np.float32(stored.scale)

    def class_vectors(self, members: Indices) -> Floats:
        return ensemble(self.vectors, members, self._renormalise)

    def ensembles(self) -> dict[str, Floats]:
        """The class vectors of `bare`, and of each set of templates."""
        methods = [group for group in self.members if group.startswith(tuple(of_stage("templates")))]
        return {method: self.class_vectors(self.members[method]) for method in methods}


class Sentences:
    """For each set of descriptions, `members` has each class's rows (K, M) of `vectors`, and then -1."""

    def __init__(self, table: pa.Table, stored: TextVectors, prompts: Prompts) -> None:
        self.vectors, self._prompts, names = stored.vectors, prompts, table["set"].to_numpy()
        self.tables = {name: table.filter(names == name) for name in dict.fromkeys(names)}
        self.sets = [name for name in self.tables if name != CONTROL]
        self.members: dict[str, Indices] = {}
        for name, own in self.tables.items():
            owners = own["class_index"].to_numpy()  # in order
            places = np.arange(len(owners)) - np.searchsorted(owners, owners)
            self.members[name] = np.full((prompts.count, places.max() + 1), -1, np.intp)
            self.members[name][owners, places] = stored.rows(own)

    def class_vectors(self, name: str, renormalise: bool = False) -> Floats:
        fallback = self._prompts.class_vectors(self._prompts.members["templates"])
        return sentence_ensemble(self.vectors, self.members[name], fallback, renormalise)


def text_side(prompts: Prompts, sentences: Sentences) -> Texts:
    """That of the recommended methods. Of several sets of descriptions, it takes the first."""
    described = [sentences.class_vectors(name) for name in sentences.sets[:1]]
    return Texts.of(prompts.vectors, prompts.members, described, float(prompts.scale))
