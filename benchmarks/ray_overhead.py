"""What Ray adds to a stage, and to each image. See docs/teams.md.

The model is tiny, and takes pictures of the real size, so the figures show decoding and Ray, and hardly any encoding.
"""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import transformers

from benchmarks.made_up import copies
from benchmarks.ray_cluster import private_ray, two_nodes
from coldshot.encoders.fast import probes

EMBED = """
import pathlib, sys
from coldshot.hashing import hash_file
from coldshot.encoders.stores import Checkpoint, stage_model
work = pathlib.Path(sys.argv[1])
files = {hash_file(file): file for file in sorted(work.glob("*.jpg"))[: int(sys.argv[2])]}
model = stage_model(Checkpoint.resolve(str(work / "model")), "fast", work / "store")
model.images(files, ["raw", "flipped"], lambda wanted: ((one, files[one].read_bytes()) for one in wanted))
"""
FEW = 128  # two chunks, so that two actors start


def write_model(folder: Path) -> None:
    tower = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
    config = transformers.CLIPConfig(text_config=tower, vision_config=tower, projection_dim=768)
    for part in (transformers.CLIPModel(config), transformers.CLIPTokenizer(), transformers.CLIPImageProcessorPil()):
        part.save_pretrained(folder)


def seconds(work: Path, images: int, variables: dict[str, str]) -> float:
    with TemporaryDirectory() as pool:
        own = {"COLDSHOT_POOL": pool, "COLDSHOT_CACHE_DIR": str(work / "cache"), "COLDSHOT_BATCH_SIZE": "64"}
        start = time.perf_counter()
        subprocess.run([sys.executable, "-c", EMBED, work, str(images)], env=os.environ | variables | own, check=True)
        return time.perf_counter() - start


def report(way: str, work: Path, images: int, variables: dict[str, str]) -> None:
    few, many = (seconds(work, count, variables) for count in (FEW, images))
    print(
        f"| {way} | {few:.1f} s for {FEW} | {1000 * (many - few) / (images - FEW):.2f} ms for each more |", flush=True
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--images", type=int, default=4000)
    images, alone = parser.parse_args().images, {"COLDSHOT_RAY_ADDRESS": ""}
    with TemporaryDirectory() as folder:
        write_model((work := Path(folder)) / "model")
        copies(sorted(Path(probes.__file__).parent.glob("probe_pictures/*.jpg")), images, work)
        seconds(work, 1, alone)  # the self-check runs once
        report("one process", work, images, alone)
        with private_ray() as variables:
            report("local Ray", work, images, variables | {"COLDSHOT_RAY_ADDRESS": "local"})
        with two_nodes() as cluster:
            report("two nodes", work, images, cluster.variables | {"COLDSHOT_RAY_ADDRESS": f"127.0.0.1:{cluster.port}"})


if __name__ == "__main__":
    main()
