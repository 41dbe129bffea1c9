"""A trained adapter as a safetensors file, which NumPy alone can apply."""

import json
from pathlib import Path
from typing import Any, NamedTuple, Self

from safetensors.numpy import load, save

from coldshot.errors import DamagedOutputError
from coldshot.hashing import hash_bytes
from coldshot.methods.arrays import Floats, cosines
from coldshot.methods.vdt.residual import residual_mlp
from coldshot.store.outputs.versions import check_version

ADAPTER_VERSION = 1


class Fitted(NamedTuple):
    """`weights` holds the adapter's own, and the `classes` (K, d) that they give."""

    weights: dict[str, Floats]
    beta: float

    def cosines(self, images: Floats) -> Floats:
        if "image_down" in self.weights:
            images = residual_mlp(images, self.weights["image_down"], self.weights["image_up"], self.beta)
        return cosines(images, self.weights["classes"])

    def write(self, path: Path, about: dict[str, Any]) -> str:
        """Returns the file's checksum. One metadata key, since safetensors writes several in any order."""
        about = {"version": ADAPTER_VERSION, **about, "beta": self.beta}
        path.write_bytes(data := save(self.weights, metadata={"coldshot": json.dumps(about)}))
        return hash_bytes(data)

    @classmethod
    def read(cls, path: Path, checksum: str) -> Self:
        if not path.is_file() or hash_bytes(data := path.read_bytes()) != checksum:
            raise DamagedOutputError(path, "it is missing, or fails its checksum")
        header = json.loads(data[8 : 8 + int.from_bytes(data[:8], "little")])
        about = json.loads(header["__metadata__"]["coldshot"])
        check_version(path, about["version"], ADAPTER_VERSION)
        return cls(load(data), about["beta"])
