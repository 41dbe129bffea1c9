"""The vdt stage: zero-shot answers from each set of descriptions."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from coldshot.methods.arrays import Floats, Indices
from coldshot.methods.table import CONTROL, of_set
from coldshot.methods.vdt.descriptions import sentence_ensemble
from coldshot.project.layout import DatasetPaths
from coldshot.steps.stored import Prompts, text_rows
from coldshot.store.outputs.tables import read_table
from coldshot.store.outputs.vectors import VectorStore


def sentence_members(sentences: pa.Table, rows: Indices, count: int) -> Indices:
    """`rows` has a number for each of one set's sentences. These by class (K, M), then -1."""
    owners = sentences["class_index"].to_numpy()  # in order
    places = np.arange(len(owners)) - np.searchsorted(owners, owners)
    members = np.full((count, places.max() + 1), -1, np.intp)
    members[owners, places] = rows
    return members


class Sentences:
    """The sentences' vectors (m, d), and for each set the rows (K, M) of each class's sentences, then -1."""

    def __init__(self, table: pa.Table, store: VectorStore, count: int) -> None:
        self.vectors = store.read()
        self.members: dict[str, Indices] = {}
        self.tables: dict[str, pa.Table] = {}
        sets = table["set"].to_numpy()
        for name in dict.fromkeys(sets):
            self.tables[name] = own = table.filter(sets == name)
            self.members[name] = sentence_members(own, text_rows(store, own["text"].to_pylist()), count)

    @property
    def sets(self) -> list[str]:
        """Those that describe the classes, unlike the control."""
        return [name for name in self.members if name != CONTROL]


def classifiers(sentences: Sentences, prompts: Prompts, renormalise: bool) -> Iterator[tuple[str, Floats]]:
    """Each method's class vectors. DCLIP's mean of scores is the score of the mean, when that is left as it is."""
    fallback = prompts.classifier(prompts.members["templates"])
    for name, members in sentences.members.items():
        yield of_set("vdt", name, sentences.sets), sentence_ensemble(sentences.vectors, members, fallback, renormalise)
        if name != CONTROL:
            yield of_set("dclip", name, sentences.sets), sentence_ensemble(sentences.vectors, members, fallback)


def open_sentences(paths: DatasetPaths, prompts: Prompts) -> Sentences:
    store = VectorStore(paths.sentence_vectors)
    store.require_same_model(prompts.store)
    return Sentences(read_table(paths.sentences), store, prompts.count)
