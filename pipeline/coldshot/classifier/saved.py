"""A recommended classifier as one safetensors file, with all that it needs but the model."""

import json
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from coldshot.classifier.calibration import Calibration
from coldshot.errors import ColdshotError
from coldshot.files import replacing
from coldshot.methods.recommended.head import Head
from coldshot.methods.recommended.texts import Texts
from coldshot.methods.recommended.zero_shot import Mixture
from coldshot.store.outputs.versions import check_version

CLASSIFIER_VERSION = 1
KEY = "coldshot.classifier"


class Saved(NamedTuple):
    method: str
    checkpoint: dict[str, Any]
    model: str  # the checkpoint's identity
    precision: str
    ids: list[str]
    names: list[str]
    background: list[str]
    views: list[str]
    threshold: float
    calibration: Calibration | None
    texts: Texts
    head: Head

    def write(self, path: Path) -> None:
        fields = self._asdict() | self.texts.mixture._asdict() | self.head._asdict()
        fields |= {"listed": self.texts.listed, "background_vectors": self.texts.background}
        arrays = {name: np.ascontiguousarray(v) for name, v in fields.items() if isinstance(v, np.ndarray)}
        about = {name: value for name, value in fields.items() if name not in (*arrays, "texts", "head")}
        about = {"version": CLASSIFIER_VERSION, **json.loads(json.dumps(about))}
        with replacing(path) as draft:
            draft.write_bytes(save(arrays, {KEY: json.dumps(about | {"checksum": _checksum(about, arrays)})}))

    @classmethod
    def read(cls, path: Path) -> Self:
        if not path.is_file():
            raise ColdshotError(f"There is no file {path}. `coldshot export` saves a project's classifier.")
        try:
            with safe_open(path, "numpy") as file:
                about = json.loads((file.metadata() or {})[KEY])
                check_version(path, about["version"], CLASSIFIER_VERSION)
                arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
            if about.pop("checksum") != _checksum(about, arrays):
                raise ValueError("it fails its checksum")
        except (SafetensorError, OSError, ValueError, KeyError) as error:
            raise ColdshotError(f"{path} is no classifier that coldshot saved, or is damaged ({error}).") from None
        fields = about | arrays
        mixture, head = (kind._make(fields[name] for name in kind._fields) for kind in (Mixture, Head))
        fields |= {"head": head, "texts": Texts(mixture, fields["listed"], fields["background_vectors"])}  # type: ignore[arg-type]
        fields["calibration"] = fields["calibration"] and Calibration(*fields["calibration"])
        return cls._make(fields[name] for name in cls._fields)


def _checksum(about: dict[str, Any], arrays: dict[str, Any]) -> str:
    digest = sha256(json.dumps(about, sort_keys=True).encode())
    for name, array in sorted(arrays.items()):
        digest.update(f"{name} {array.dtype} {array.shape}".encode())
        digest.update(array.reshape(-1).view(np.uint8))
    return digest.hexdigest()
