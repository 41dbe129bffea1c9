"""A fitted classifier, and its files.

A saved classifier is one safetensors file. A project keeps the same fields in three parts, so that a new head or a
new threshold does not rewrite the text side, which is by far the largest.
"""

import json
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from coldshot.classifier.calibration import Calibration
from coldshot.classifier.decisions import Decisions
from coldshot.errors import ColdshotError, DamagedOutputError
from coldshot.files import replacing
from coldshot.methods.recommended.head import Head
from coldshot.methods.recommended.zero_shot import Mixture, Texts
from coldshot.methods.ties import first_twins
from coldshot.store.outputs.versions import check_version

CLASSIFIER_VERSION = 2  # version 1 lacks the last fields of a head, and gets their defaults
KEY = "coldshot.classifier"
Fields = dict[str, Any]


class Setup(NamedTuple):
    """What a project's recommended methods share: the model, the classes, the views to encode, and the text side."""

    checkpoint: dict[str, Any]
    model: str  # the checkpoint's identity
    precision: str
    ids: list[str]
    names: list[str]
    background: list[str]
    views: list[str]
    texts: Texts

    def fields(self) -> Fields:
        fields = self._asdict()
        mixture, fields["listed"], fields["background_vectors"] = fields.pop("texts")
        return fields | dict(mixture._asdict())


class Saved(NamedTuple):
    """All that a classifier needs but the model."""

    setup: Setup
    method: str
    head: Head
    decisions: Decisions

    @classmethod
    def of_fields(cls, fields: Fields) -> Self:
        fields = Head._field_defaults | fields | {"twins": first_twins(fields["classes"])}
        mixture = Mixture._make(fields[name] for name in Mixture._fields)
        fields["texts"] = Texts(mixture, fields["listed"], fields["background_vectors"])
        calibration = fields["calibration"] and Calibration(*fields["calibration"])
        setup, head = (
            Setup._make(fields[name] for name in Setup._fields),
            Head._make(fields[name] for name in Head._fields),
        )
        return cls(setup, fields["method"], head, Decisions(fields["threshold"], calibration))

    @classmethod
    def read(cls, path: Path) -> Self:
        if not path.is_file():
            raise ColdshotError(f"There is no file {path}. `coldshot export` saves a project's classifier.")
        try:
            return cls.of_fields(read_fields(path))
        except (DamagedOutputError, KeyError) as error:
            raise ColdshotError(f"{path} is no classifier that coldshot saved, or is damaged: {error}.") from None

    def write(self, path: Path) -> None:
        if path.is_file() and path.stat().st_size and not _is_classifier(path):
            raise ColdshotError(f"{path} exists, and is no classifier that coldshot saved. Choose another name.")
        write_fields(path, self.setup.fields() | head_fields(self.method, self.head) | self.decisions._asdict())


def head_fields(method: str, head: Head) -> Fields:
    return {"method": method} | {name: value for name, value in head._asdict().items() if name != "twins"}


def write_fields(path: Path, fields: Fields) -> None:
    """Arrays become tensors, and the rest is JSON in the metadata, with a checksum of both."""
    arrays = {name: np.ascontiguousarray(value) for name, value in fields.items() if isinstance(value, np.ndarray)}
    about = {name: value for name, value in fields.items() if name not in arrays}
    about = {"version": CLASSIFIER_VERSION, **json.loads(json.dumps(about))}
    with replacing(path) as draft:
        draft.write_bytes(save(arrays, {KEY: json.dumps(about | {"checksum": _checksum(about, arrays)})}))


def read_fields(path: Path) -> Fields:
    try:
        with safe_open(path, "numpy") as file:
            about = json.loads((file.metadata() or {})[KEY])
            check_version(path, about["version"], CLASSIFIER_VERSION)
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        if about.pop("checksum") != _checksum(about, arrays):
            raise ValueError("it fails its checksum")
    except (SafetensorError, OSError, ValueError, KeyError) as error:
        raise DamagedOutputError(path, error) from None
    return {**about, **arrays}


def _is_classifier(path: Path) -> bool:
    with suppress(SafetensorError), safe_open(path, "numpy") as file:
        return KEY in (file.metadata() or {})
    return False


def _checksum(about: dict[str, Any], arrays: dict[str, Any]) -> str:
    digest = sha256(json.dumps(about, sort_keys=True).encode())
    for name, array in sorted(arrays.items()):
        digest.update(f"{name} {array.dtype} {array.shape}".encode())
        digest.update(array.reshape(-1).view(np.uint8))
    return digest.hexdigest()
