"""Whole jobs, each in a new process with an empty pool, so that imports and loading count."""

import json
import os
import random
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory
from typing import Any

PHOTOS, PEER_PHOTOS = 500, 10
# Each gets `model`, `paths` and `classes`, and sets `answer`.
EMBED = "import coldshot; coldshot.Encoder(model).embed_images(paths); answer = None"
EMBED_BY_PEER = (
    "import torch; from benchmarks.peers import transformers_images; "
    "transformers_images(model, torch.{}, 'cpu')(paths); answer = None"
)
LABEL_BY_PEER = "from benchmarks.peers import pipeline_labels; answer = pipeline_labels(model, paths, classes)"
LABEL = """
import coldshot, numpy
from coldshot.methods.zero_shot import cosines, ensemble
from coldshot.text.templates import SETS, fill, read_templates
encoder = coldshot.Encoder(model)
texts = encoder.embed_texts(fill(one, name) for one in read_templates(SETS["small"]) for name in classes)
classifier = ensemble(texts, numpy.arange(len(texts)).reshape(-1, len(classes)))
answer = cosines(encoder.embed_images(paths), classifier).argmax(axis=1).tolist()
"""


def run(
    code: str, model: str, paths: Sequence[Path], classes: Sequence[str] = (), first_use: bool = False
) -> tuple[float, Any]:
    """The seconds and the answer. On `first_use` nothing is cached: no file hash, self-check or compiled kernel."""
    script = f"import json, sys\nmodel, paths, classes = json.load(sys.stdin)\n{code}\nprint(json.dumps(answer))"
    given = json.dumps([model, [*map(str, paths)], classes])
    with TemporaryDirectory() as empty:
        emptied = ["COLDSHOT_POOL", *["COLDSHOT_CACHE_DIR", "NUMBA_CACHE_DIR"] * first_use]
        start, variables = time.perf_counter(), os.environ | dict.fromkeys(emptied, empty)
        printed = subprocess.check_output([sys.executable, "-c", script], input=given, text=True, env=variables)
        return time.perf_counter() - start, json.loads(printed)


def time_start(model: str, paths: Sequence[Path]) -> None:
    ways = {"coldshot": EMBED} | {
        f"transformers, {kind}": EMBED_BY_PEER.format(kind) for kind in ("float32", "bfloat16")
    }
    seconds = {way: min(run(code, model, paths)[0] for _ in range(2)) for way, code in ways.items()}
    for way, taken in seconds.items():
        print(f"| start | {way} | {taken:.1f} s | {taken / seconds['coldshot']:.1f}x | |", flush=True)


def time_labelling(model: str, folder: Path) -> None:
    """The pipeline labels only the first few photos, and its time for each is multiplied up."""
    found = sorted(folder.glob("*/*.jpg"))
    paths, folders = random.Random(0).sample(found, min(PHOTOS, len(found))), sorted({path.parent for path in found})
    classes = [one.name.replace("_", " ").lower() for one in folders]
    ways = {
        "coldshot": run(LABEL, model, paths, classes),
        "coldshot, first use": run(LABEL, model, paths, classes, True),
    }
    taken, (labels, labelling) = run(LABEL_BY_PEER, model, paths[:PEER_PHOTOS], classes)
    ways["transformers pipeline"] = taken + labelling * (len(paths) / len(labels) - 1), labels
    for way, (taken, labels) in ways.items():
        top1 = mean(folders[label] == path.parent for label, path in zip(labels, paths, strict=False))
        figures = f"{taken:.0f} s | {taken / ways['coldshot'][0]:.1f}x | {top1:.1%} of {len(labels)}"
        print(f"| label | {way} | {figures} |", flush=True)
