"""What a project gives the recommended classifiers: its texts, shots, label files and declared proportions."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from coldshot.classifier.adapters.files import ALL, Run
from coldshot.config.params import FewshotParams
from coldshot.config.views import View
from coldshot.dataset.base_to_new import new_classes
from coldshot.dataset.label_use import UNLISTED
from coldshot.dataset.proportions import class_proportions
from coldshot.files import read_json
from coldshot.methods.arrays import Floats, Indices
from coldshot.methods.recommended.few_shot import Examples
from coldshot.methods.recommended.head import Head
from coldshot.methods.recommended.texts import Texts
from coldshot.methods.recommended.transductive import fit_transductive, sample_size
from coldshot.methods.vdt.descriptions import sentence_ensemble
from coldshot.project.layout import DatasetPaths
from coldshot.steps.described import open_sentences
from coldshot.steps.stored import Images, ShotViews, open_vectors
from coldshot.store.outputs.tables import read_table
from coldshot.store.outputs.vectors import VectorStore
from coldshot.userfiles.label_files import SHOT


class Lessons:
    def __init__(self, paths: DatasetPaths, params: FewshotParams) -> None:
        prompts, self.images = open_vectors(paths)
        sentences, self.classes = open_sentences(paths, prompts), read_table(paths.classes)
        fallback = prompts.classifier(prompts.members["templates"])
        described = [sentence_ensemble(sentences.vectors, sentences.members[s], fallback) for s in sentences.sets[:1]]
        self.texts = Texts.of(prompts.vectors, prompts.members, described, float(self.images.scale))
        self.proportions = class_proportions(self.classes, read_json(paths.proportions_fingerprint)["proportions"])
        self.is_new = new_classes(self.classes, read_json(paths.halves_fingerprint).get("new_classes"))

        self._params, self._shots, self._own = params, None, _own_examples(paths, self.images)
        if len(drawn := read_table(paths.shots)) and params.shots:
            store = VectorStore(paths.shot_vectors)
            store.require_same_model(prompts.store)
            self._shots = ShotViews(store, drawn, self.classes["id"].to_pylist())

    def runs(self, method: str, halves: bool = True) -> Iterator[Run]:
        """One for each setting, number of shots and seed."""
        settings = [s for s in self._params.settings if s == ALL or (halves and self.is_new.any())]
        if self._shots:
            yield from map(Run._make, product([method], settings, self._params.shots, self._params.seeds))

    def curve_runs(self, method: str) -> list[Run]:
        """The first seed at 1, 2, 4 and more shots, for the report's curve."""
        first = self.first_run(method)
        most = min(first.shots, int(self._shots.drawn(first.seed)[2].max()) + 1) if self._shots else 0
        return [first._replace(shots=2**power) for power in range(most.bit_length()) if 2**power < most]

    def first_run(self, method: str) -> Run:
        """The one that gives a method's predictions."""
        return Run(method, ALL, max(self._params.shots, default=0), self._params.seeds[0])

    def examples(self, run: Run) -> list[Examples]:
        """The run's shots from the train split, and all those from label files."""
        parts = [self._own] if self._own else []
        if self._shots:
            rows, labels, ranks = self._shots.drawn(run.seed)
            parts.append((self._shots.views[rows[ranks < run.shots]], labels[ranks < run.shots]))
        allowed = ~self.is_new | (run.setting == ALL)
        return [Examples.of(views[kept], labels[kept]) for views, labels in parts if (kept := allowed[labels]).any()]

    def head(self, method: str) -> Head | None:
        """That of a recommended classifier, or None for few_shot without shots."""
        if method == "transductive":
            hashes = self.images.hashes.to_numpy()
            sample = np.argsort(hashes)[: sample_size(len(self.classes))]
            seen = self.texts.see(self.images.take(View.RAW, sample))
            return fit_transductive(*seen, self.texts.mixture.classes, self.proportions)
        examples = self.examples(self.first_run(method)) if method == "few_shot" else []
        return self.texts.head(examples, self.proportions) if examples or method == "zero_shot" else None


def _own_examples(paths: DatasetPaths, images: Images) -> tuple[Floats, Indices] | None:
    """The views (n, V, d) and labels of the images in label files. They are stored already, so no model is needed."""
    given = read_table(paths.given)
    rows, labels = images.rows(given["sha256"].to_pylist()), given["class_index"].to_numpy().astype(np.intp)
    kept = (given["purpose"].to_numpy() == SHOT) & (rows >= 0) & (labels != UNLISTED)
    if not kept.any():
        return None
    return np.stack([images.take(view, rows[kept]) for view in images.views], axis=1), labels[kept]
