"""What the page shows next, and what becomes of its answers. The classifier learns in a thread of its own."""

import threading
from collections.abc import Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from coldshot.classifier.decisions import NOT_GIVEN
from coldshot.config.params import Params
from coldshot.console import say
from coldshot.dataset.audits import draw_key
from coldshot.dataset.label_use import NONE, UNSURE, files_of
from coldshot.errors import ColdshotError
from coldshot.methods.arrays import Indices
from coldshot.project.fingerprints.sources import label_fingerprint, stored_before
from coldshot.project.layout import DatasetPaths
from coldshot.project.outputs import Outputs
from coldshot.review.journal import Answer, Journal
from coldshot.review.learner import Fit, Learner
from coldshot.review.progress import RECENT, advice
from coldshot.userfiles.label_files import AUDIT, SHOT, Labelled

MODES = CHECK, GRID, AUDITING, ANSWERED = "check", "grid", "audit", "answered"
CARDS = {CHECK: 12, AUDITING: 12, GRID: 60, ANSWERED: 240}  # how many the page gets at a time


class Known(NamedTuple):
    """A fit, and the answers from this page that it read, by hash and the latest last."""

    fit: Fit
    answered: dict[str, Labelled]


class Session:
    def __init__(self, paths: DatasetPaths, params: Params, by: str | None = None) -> None:
        self._paths, self._sources, outputs = paths, params.datasets[paths.name].labels, Outputs(paths)
        self.journal, self.learner = Journal(self._label_folder(), by), Learner(outputs, params)
        self.classes, self._images = outputs.classes.select(["id", "name"]).to_pydict(), outputs.images
        self._files = {
            row["sha256"]: row for row in outputs.files.images.select(["sha256", "path", "label"]).to_pylist()
        }
        # The store also holds the images of a calibration split.
        self._is_shown = np.array([sha256 in self._files for sha256 in self._images.hashes])
        self._lock, self._changed = threading.Lock(), threading.Event()
        self._unread: dict[str, Answer] = {}  # saved since the last fit began
        self._corrected: dict[str, bool] = {}  # by hash, for this run's answers to the images most worth a look
        self._problem: str | None = None
        self._known = self._learn()
        threading.Thread(target=self._keep_learning, daemon=True).start()

    def has(self, sha256: str) -> bool:
        return sha256 in self._files

    def save(self, mode: str, answers: Sequence[tuple[str, str, str]]) -> None:
        """Each answer is a hash, a label and the guess that was shown. It is on the disk when this returns."""
        labels = {"", NONE, UNSURE, *self.classes["id"]}
        if not all(self.has(sha256) and {label, guess} <= labels for sha256, label, guess in answers):
            raise ValueError("an unknown image or class")
        with self._lock:
            earlier = self._answered()
            purposes = {sha256: earlier[sha256].purpose for sha256, _, _ in answers if sha256 in earlier}
            usual = AUDIT if mode == AUDITING else SHOT
            rows = [
                Answer(self._files[sha256]["path"], label, guess, purposes.get(sha256, usual), sha256)
                for sha256, label, guess in answers
            ]
            self.journal.save(rows)
            for row in rows:
                self._unread.pop(row.sha256, None)
                self._unread[row.sha256] = row
                self._corrected.pop(row.sha256, None)
                if mode == CHECK and row.label not in ("", UNSURE):
                    self._corrected[row.sha256] = row.label != row.guess
        self._changed.set()

    def state(self, mode: str, class_index: int) -> dict[str, Any]:
        """`class_index` is the grid's."""
        with self._lock:
            fit, unread, answered = self._known.fit, dict(self._unread), self._answered()
            recent = [*self._corrected.values()][-RECENT:]
        is_open = self._is_shown & (fit.given.labels == NOT_GIVEN) & ~fit.given.unsure
        audited = self._is_shown & (fit.given.labels != NOT_GIVEN) & ~fit.given.taught
        rows = self._images.rows(unread)
        is_open[rows] = [not answer.label for answer in unread.values()]
        audited[rows] = [bool(answer.label) and answer.purpose == AUDIT for answer in unread.values()]
        shown = self._rows_for(mode, class_index, fit, is_open, answered)[: CARDS[mode]]
        return {
            "cards": [self._card(row, None if mode == AUDITING else fit, answered) for row in shown.tolist()],
            "left": np.bincount(fit.scores.best[is_open], minlength=len(self.classes["id"])).tolist(),
            "images": int(self._is_shown.sum()),
            "audited": int(audited.sum()),
            "audit": fit.audit,
            **advice(fit, is_open, int(self._is_shown.sum()), recent),
            "learning": bool(unread) and not self._problem,
            "problem": self._problem,
        }

    def _rows_for(
        self, mode: str, class_index: int, fit: Fit, is_open: NDArray[np.bool_], answered: dict[str, Answer]
    ) -> Indices:
        if mode == ANSWERED:
            return self._images.rows(reversed(answered))
        order = self._draw if mode == AUDITING else fit.queue
        return order[(is_open & (fit.scores.best == class_index) if mode == GRID else is_open)[order]]

    def _card(self, row: int, fit: Fit | None, answered: dict[str, Answer]) -> dict[str, Any]:
        """Without a fit, it holds nothing that could sway the person, not even the path."""
        card: dict[str, Any] = {"id": (sha256 := self._images.hashes[row]), "guesses": []}
        if fit is None:
            return card
        classes, shares = fit.scores.take(np.array([row])).likeliest(fit.confidence[[row]])
        return card | {
            "path": self._files[sha256]["path"],
            "guesses": [*zip(classes[0].tolist(), shares[0].round(3).tolist(), strict=True)],
            "stray": bool(fit.scores.stray[row]),
            "blank": bool(fit.scores.is_blank[row]),
            "dataset": self._files[sha256]["label"],
            "label": answered[sha256].label if sha256 in answered else "",
        }

    def _answered(self) -> dict[str, Answer]:
        read = {
            sha256: Answer(row["path"], self._as_offered(row["label"]), "", row["purpose"], sha256)
            for sha256, row in self._known.answered.items()
            if sha256 not in self._unread
        }
        return read | {sha256: answer for sha256, answer in self._unread.items() if answer.label}

    def _as_offered(self, label: str) -> str:
        """A file has an apostrophe before an id that a spreadsheet would run."""
        return label.removeprefix("'") if label[:1] == "'" and label not in self.classes["id"] else label

    @cached_property
    def _draw(self) -> Indices:
        return self._images.rows(sorted(self._files, key=partial(draw_key, AUDIT)))

    def _learn(self) -> Known:
        before = stored_before(self._paths.labels_fingerprint)
        files = files_of(label_fingerprint(before, self._paths.name, self._sources))
        timed = [
            row for rows in files.values() for row in rows if "time" in row and row["label"] and self.has(row["sha256"])
        ]
        return Known(
            self.learner.learn(files), {row["sha256"]: row for row in sorted(timed, key=lambda row: row["time"])}
        )

    def _keep_learning(self) -> None:
        while self._changed.wait():
            self._changed.clear()
            with self._lock:
                taken = dict(self._unread)
            try:
                known = self._learn()
            except Exception as error:  # whatever it is, the page must say so, and go on saving
                self._problem = f"Your answers are saved, but the classifier cannot learn from them: {error}"
                say(self._problem)
                continue
            with self._lock:
                self._known, self._problem = known, None
                self._unread = {key: answer for key, answer in self._unread.items() if taken.get(key) is not answer}

    def _label_folder(self) -> Path:
        if self._sources is None:
            return self._paths.label_files
        if folder := next((at for source in self._sources if (at := Path(source).expanduser()).is_dir()), None):
            return folder
        raise ColdshotError(
            f"The answers need a folder that a run reads. Make {self._paths.label_files.as_posix()}, "
            f"and add it to datasets.{self._paths.name}.labels."
        )
