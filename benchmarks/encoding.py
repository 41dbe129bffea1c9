"""coldshot beside each peer, in turn, on the same inputs. It needs neither DVC nor Zarr. See docs/performance.md."""

import argparse
import random
import shutil
import time
from collections.abc import Mapping, Sequence
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch

from benchmarks import made_up, peers, processes
from coldshot import Encoder
from coldshot.config import settings
from coldshot.encoders.checkpoint import Checkpoint
from coldshot.encoders.device import choose_device
from coldshot.encoders.fast.probes import PICTURES
from coldshot.encoders.fast.selfcheck import load_tower
from coldshot.methods.arrays import unit

WORKS = ("images", "large-images", "texts", "clip-texts", "start", "label")
HEADINGS = "| Work | Way | Speed | coldshot's lead | Cosine (mean / least), or top-1 |\n|---|---|---|---|---|"
Ways = Mapping[str, peers.Embed]


def compare(work: str, ours: peers.Embed, inputs: Sequence[Any], others: Ways, sample: int, rounds: int = 2) -> None:
    """Each way's best round. The others get the first `sample` inputs."""
    ways, rates, vectors = {"coldshot": ours, **others}, dict[str, float](), {}
    for embed in ways.values():
        embed(inputs[-8:])  # loading and warming up are not timed
    for _ in range(rounds):
        for way, embed in ways.items():
            given, start = inputs if embed is ours else inputs[:sample], time.perf_counter()
            found = embed(given)
            rates[way] = max(rates.get(way, 0), len(given) / (time.perf_counter() - start))
            vectors[way] = unit(found[:sample])
    for way, rate in rates.items():
        cosines = (vectors[way] * vectors[next(iter(others))]).sum(axis=1)
        figures = f"{rate:.1f}/s | {rates['coldshot'] / rate:.1f}x | {cosines.mean():.4f} / {cosines.min():.4f}"
        print(f"| {work} | {way} | {figures} |", flush=True)


def from_empty_pool(model: str, method: str, pool: Path) -> peers.Embed:
    load_tower("images" if method == "embed_images" else "texts", Checkpoint.resolve(model), "fast", settings.device())
    embed = getattr(Encoder(model, pool=pool), method)  # which now finds the whole self-check done

    def run(inputs: Sequence[Any]) -> Any:
        shutil.rmtree(pool, ignore_errors=True)
        return embed(inputs)

    return run


def time_images(work: str, model: str, paths: Sequence[Path], device: str, pool: Path) -> None:
    others = {
        "transformers, fp32": peers.transformers_images(model, torch.float32, device, settings.cores()),
        "transformers, bf16": peers.transformers_images(model, torch.bfloat16, device, settings.cores()),
    }
    if device == "cpu" and find_spec("openvino"):
        others["OpenVINO, bf16"] = peers.openvino_images(model, settings.cores())
    compare(work, from_empty_pool(model, "embed_images", pool), paths, others, len(paths))


def time_texts(work: str, model: str, texts: list[str], padding: str, device: str, pool: Path) -> None:
    others = {
        "transformers, fp32, full length": peers.transformers_texts(model, torch.float32, device, "max_length"),
        f"transformers, bf16, {padding}": peers.transformers_texts(model, torch.bfloat16, device, padding),
    }
    sample = min(len(texts), 320 if device == "cpu" else 8000)
    compare(work, from_empty_pool(model, "embed_texts", pool), texts, others, sample, rounds=1 + (sample == len(texts)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", help="without one, CLIP ViT-B/16 with random weights")
    parser.add_argument("--photos", type=Path, default=PICTURES, help="a folder of JPEG files")
    parser.add_argument("--labelled", type=Path, help="class folders of photos, for the work `label`")
    parser.add_argument("--works", nargs="+", choices=WORKS, default=WORKS)
    arguments = parser.parse_args()
    device, photos = str(choose_device(settings.device())), sorted(arguments.photos.glob("*.jpg"))
    more = 1 if device == "cpu" else 200
    with TemporaryDirectory() as name:
        folder, pool, prompts = Path(name), Path(name, "pool"), made_up.prompts()
        clip = (
            made_up.random_model(folder / "clip", "clip")
            if "clip-texts" in arguments.works or not arguments.model
            else ""
        )
        model = arguments.model or clip
        print(HEADINGS)
        for work in arguments.works:
            if work == "images":
                time_images(work, model, made_up.copies(photos, 64 * more, folder), device, pool)
            elif work == "large-images":
                time_images(work, model, made_up.mosaics(photos, 24, folder), device, pool)
            elif work == "texts" and arguments.model:
                time_texts(work, model, random.Random(0).sample(prompts, 128 * more), "max_length", device, pool)
            elif work == "clip-texts":
                time_texts(work, clip, prompts, "longest", device, pool)
            elif work == "start":
                processes.time_start(model, made_up.copies(photos, 20, folder))
            elif work == "label" and arguments.labelled:
                processes.time_labelling(model, arguments.labelled)


if __name__ == "__main__":
    main()
