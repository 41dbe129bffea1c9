"""Where a project keeps each file, relative to its root. dvc.yaml names the same paths."""

from collections.abc import Collection
from pathlib import Path

from coldshot.errors import ColdshotError
from coldshot.store.outputs.names import PHRASES_FILE, SHOTS_FILE, UNDECODABLE

PARAMS = Path("params.yaml")
PIPELINE = Path("dvc.yaml")
OWN_METHODS = Path("methods")
CACHE = Path("cache")
RESULTS = Path("results")
LABELS = Path("labels")
SUMMARY = RESULTS / "summary.html"
FINGERPRINTS = Path("fingerprints")
MODEL_FINGERPRINT = FINGERPRINTS / "model.json"
WORDNET_FINGERPRINT = FINGERPRINTS / "wordnet.json"
SHOTS_FINGERPRINT = FINGERPRINTS / "shots.json"
TRAIN_FINGERPRINT = FINGERPRINTS / "train.json"
CODE_FINGERPRINTS = FINGERPRINTS / "code"
PARAMS_FINGERPRINTS = FINGERPRINTS / "params"
METHODS_FINGERPRINT = FINGERPRINTS / "methods.json"
DATASETS_FINGERPRINT = FINGERPRINTS / "datasets.json"


class DatasetPaths:
    def __init__(self, name: str, root: Path = Path()) -> None:
        self.name, self.root = name, root

        fingerprints = root / FINGERPRINTS / "datasets" / name
        self.images_fingerprint = fingerprints / "images.json"
        self.decoder_fingerprint = fingerprints / "decoder.json"
        self.classes_fingerprint = fingerprints / "classes.json"
        self.templates_fingerprint = fingerprints / "templates.json"
        self.hierarchy_fingerprint = fingerprints / "hierarchy.json"
        self.descriptions_fingerprint = fingerprints / "descriptions.json"
        self.halves_fingerprint = fingerprints / "halves.json"
        self.hints_fingerprint = fingerprints / "hints.json"
        self.labels_fingerprint = fingerprints / "labels.json"
        self.proportions_fingerprint = fingerprints / "proportions.json"
        self.label_files = root / LABELS / name

        cache = root / CACHE / name
        self.manifest = cache / "manifest.parquet"
        self.labels = cache / "labels.parquet"
        self.classes = cache / "classes.parquet"
        self.prompts = cache / "prompts.parquet"
        self.image_vectors = cache / "image_vectors"
        self.undecodable = self.image_vectors / UNDECODABLE
        self.prompt_vectors = cache / "prompt_vectors"
        self.relatives = cache / "relatives.parquet"
        self.wordnet_vectors = cache / "wordnet_vectors"
        self.phrases = self.wordnet_vectors / PHRASES_FILE
        self.votes = cache / "votes.parquet"
        self.flags = cache / "flags.parquet"
        self.replies = cache / "replies"
        self.sentences = cache / "sentences.parquet"
        self.sentence_vectors = cache / "description_vectors"
        self.shot_vectors = cache / "view_vectors"
        self.shots = self.shot_vectors / SHOTS_FILE
        self.train_vectors = cache / "train_vectors"
        self.suspects = cache / "suspects.parquet"
        self.given = cache / "given.parquet"
        self.classifier = cache / "classifier"
        self.classifier_setup = self.classifier / "setup.safetensors"
        self.decisions = cache / "decisions.safetensors"
        self._scores = cache / "scores"
        self.thumbnails = cache / "thumbnails"
        self.figures = root / CACHE / "_figures" / f"{name}.json"

        self.results = root / RESULTS / name
        self.metrics = self.results / "metrics.json"
        self.all_predictions = self.results / "predictions.parquet"
        self.report = self.results / "report.html"
        self.changes = self.results / "changes.json"
        self.written = self.results / "descriptions"
        self.adapters = self.results / "adapters"

    def scores(self, stage: str) -> Path:
        return self._scores / f"{stage}.parquet"

    def head(self, method: str) -> Path:
        return self.classifier / f"{method}.safetensors"

    def sheet(self, name: str) -> Path:
        return self.results / f"{name}.csv"


def choose_dataset(name: str | None, names: Collection[str]) -> str:
    """The one asked for, or the only one."""
    if name not in names and (name or len(names) > 1):
        raise ColdshotError(f"Name one of the project's datasets: {', '.join(names)}.")
    return name or next(iter(names))
