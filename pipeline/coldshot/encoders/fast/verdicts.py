"""The self-check's choice for a tower, with its rounded weights, kept so that later runs start at once."""

import json
import zlib
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file

from coldshot.config import settings
from coldshot.encoders.checkpoint import Checkpoint
from coldshot.encoders.device import describe
from coldshot.encoders.fast.plans import Plan
from coldshot.encoders.protocol import Kind
from coldshot.files import replacing
from coldshot.hashing import hash_file, hash_json


class Verdict:
    """A file for a model and a machine. It counts only while it is whole, and from the same code and libraries."""

    def __init__(self, kind: Kind, checkpoint: Checkpoint, device: torch.device, tries_int8: bool) -> None:
        self.tries_int8 = tries_int8
        cpu = {name: value for name, value in torch.cpu.get_capabilities().items() if not name.startswith("num_")}
        name = hash_json([kind, checkpoint.identity, describe(device), cpu, tries_int8])
        self._file = settings.cache_dir() / "plans" / f"{name}.safetensors"
        self._software = [version(library) for library in ("torch", "transformers", "numba", "pillow")]
        self._software += [hash_file(file) for file in sorted(Path(__file__).parents[1].rglob("*.py"))]

    def read(self) -> Plan | None:
        with suppress(OSError, SafetensorError, KeyError), safe_open(self._file, "pt") as file:
            notes, rounded = file.metadata() or {}, {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
            if notes["seal"] == self._seal(notes["plan"], rounded):
                return Plan.from_json(json.loads(notes["plan"]), rounded)
        return None

    def write(self, plan: Plan) -> None:
        fields = json.dumps(plan.to_json())
        # A read-only or full home costs time, and nothing else.
        with suppress(OSError, SafetensorError), replacing(self._file) as draft:
            save_file(plan.rounded, draft, {"plan": fields, "seal": self._seal(fields, plan.rounded)})

    def _seal(self, fields: str, rounded: dict[str, torch.Tensor]) -> str:
        return hash_json(
            [self._software, fields, {name: zlib.crc32(one.numpy().data) for name, one in rounded.items()}]
        )
