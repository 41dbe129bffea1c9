"""The time of each stage, and of some edits, at ImageNet's size. See docs/performance.md.

The model is tiny and random, with vectors of the real width, so the figures show all but the encoding.
The bound on the templates' votes saves no time on its vectors: votes.py times that on real ones.
"""

import argparse
import json
import os
import re
import resource
import subprocess
import time
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import transformers
from PIL import Image

from benchmarks.made_up import imagenet_names

EDITS = (("top_k: 5", "top_k: 3"), ("template_sets: null", "template_sets: 8"), ("threshold: null", "threshold: 0.6"))


def write_model(folder: Path) -> None:
    tower = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 1}
    tokenizer = transformers.AutoTokenizer.from_pretrained("google/siglip-base-patch16-224")
    text = tower | {"vocab_size": len(tokenizer), "bos_token_id": 0, "eos_token_id": tokenizer.eos_token_id}
    vision = tower | {"image_size": 8, "patch_size": 4}
    model = transformers.CLIPModel(transformers.CLIPConfig(text_config=text, vision_config=vision, projection_dim=768))
    for part in (model, tokenizer, transformers.CLIPImageProcessorPil(size={"shortest_edge": 8}, crop_size=8)):
        part.save_pretrained(folder)


def write_dataset(work: Path, images: int, shots: int, classes: int = 1000) -> None:
    names, random = dict(islice(imagenet_names().items(), classes)), np.random.default_rng(0)
    wnids = list(names)
    (work / "classes.txt").write_text("".join(f"{wnid} {name}\n" for wnid, name in names.items()))
    sentences = {wnid: [f"It has feature {number} of {wnid}." for number in range(17)] for wnid in wnids}
    (work / "sentences.json").write_text(json.dumps(sentences))
    for number in range(images + shots * len(wnids)):
        (folder := work / "images" / ("test" if number < images else "train") / wnids[number % len(wnids)]).mkdir(
            parents=True, exist_ok=True
        )
        Image.fromarray(random.integers(0, 256, (8, 8, 3), np.uint8)).save(folder / f"{number}.png")


def edit(project: Path, old: str, new: str) -> None:
    (project / "params.yaml").write_text((project / "params.yaml").read_text().replace(old, new))


def repro(project: Path, what: str) -> None:
    marks = [("start", time.perf_counter())]
    with subprocess.Popen(["dvc", "repro"], cwd=project, stdout=subprocess.PIPE, text=True) as dvc:
        for line in dvc.stdout or ():
            if stage := re.match(r"Running stage '(\w+)", line):
                marks.append((stage[1], time.perf_counter()))
    if dvc.returncode:
        raise SystemExit(dvc.returncode)
    ends = [moment for _, moment in marks[1:]] + [time.perf_counter()]
    stages = ", ".join(f"{name} {end - start:.1f}" for (name, start), end in zip(marks, ends, strict=True))
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 2**20
    print(f"{what}: {ends[-1] - marks[0][1]:.1f} s ({stages}); largest process so far {peak:.1f} GB", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--images", type=int, default=50_000)
    parser.add_argument("--shots", type=int, default=16, help="of each class")
    arguments = parser.parse_args()
    with TemporaryDirectory() as folder:
        work, project = Path(folder), Path(folder, "project")
        os.environ |= {"COLDSHOT_CACHE_DIR": str(work / "cache"), "COLDSHOT_BATCH_SIZE": "256", "PYTHONUNBUFFERED": "1"}
        write_model(work / "model")
        write_dataset(work, arguments.images, arguments.shots)
        flags = [
            "--images",
            "images",
            "--classes",
            "classes.txt",
            "--descriptions",
            "sentences.json",
            "--model",
            "model",
        ]
        subprocess.run(["coldshot", "init", project, *flags], cwd=work, check=True, stdout=subprocess.DEVNULL)
        edit(project, "templates: auto", "templates: general")
        edit(project, "adapters: [clip_a_self, clip_adapter]", "adapters: []")  # adapter_speed.py times those
        repro(project, "empty pool")
        print(f"the report: {(project / 'results/main/report.html').stat().st_size / 1e6:.1f} MB")
        repro(project, "nothing changed")
        for old, new in EDITS:
            edit(project, old, new)
            repro(project, new)
        (project / "dvc.lock").unlink()
        (project / ".dvc/cache/runs").rename(work / "runs")
        repro(project, "every stage, from a full pool")


if __name__ == "__main__":
    main()
