"""Where a project keeps each file, relative to its root. dvc.yaml names the same paths."""

from pathlib import Path

PARAMS = Path("params.yaml")
STAGES = Path("stages")
FINGERPRINTS = Path("fingerprints")
MODEL_FINGERPRINT = FINGERPRINTS / "model.json"
CODE_FINGERPRINTS = FINGERPRINTS / "code"
UNDECODABLE = "skipped.parquet"  # inside a store of image vectors


class DatasetPaths:
    def __init__(self, name: str) -> None:
        self.name = name

        fingerprints = FINGERPRINTS / "datasets" / name
        self.images_fingerprint = fingerprints / "images.json"
        self.classes_fingerprint = fingerprints / "classes.json"
        self.templates_fingerprint = fingerprints / "templates.json"

        cache = Path("cache", name)
        self.manifest = cache / "manifest.parquet"
        self.labels = cache / "labels.parquet"
        self.classes = cache / "classes.parquet"
        self.prompts = cache / "prompts.parquet"
        self.image_vectors = cache / "image_vectors"
        self.undecodable = self.image_vectors / UNDECODABLE
        self.prompt_vectors = cache / "prompt_vectors"
        self.rankings = cache / "rankings.parquet"

        self.results = Path("results", name)
        self.metrics = self.results / "metrics.json"
        self.predictions = self.results / "predictions.csv"
        self.all_predictions = self.results / "predictions.parquet"
        self.skipped = self.results / "skipped.csv"
        self.duplicates = self.results / "duplicates.csv"
