"""`make gpu-check`: whether coldshot is right and quick on this machine's GPU. It needs no network, DVC or Zarr."""

import argparse
import gc
import random
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import torch

from benchmarks import encoding, made_up, peers
from coldshot import Encoder
from coldshot.api.encoder import NoPool
from coldshot.config import settings
from coldshot.config.views import View, with_detail
from coldshot.encoders.checkpoint import Checkpoint
from coldshot.encoders.device import choose_device, describe
from coldshot.encoders.fast.probes import PICTURES
from coldshot.encoders.pooled import PooledModel
from coldshot.methods.arrays import unit
from coldshot.sources.pictures import Pictures

MOST_ERROR = 1e-4  # of `exact`, in a unit vector
MEAN_COSINE, LEAST_COSINE, MOST_STRETCH = 0.9995, 0.998, 0.01  # what `fast` promises
SPARE_BYTES = 300 * 2**20  # beside the weights, while memory is short: less than one whole batch needs
Checks = Iterator[tuple[str, str, bool]]  # what was checked, what was found, and whether that will do


def exact(found: Any, expected: Any) -> tuple[str, bool]:
    error = np.abs(unit(found) - unit(expected)).max()
    return f"largest error {error:.1e}", error <= MOST_ERROR


def fast(found: Any, expected: Any) -> tuple[str, bool]:
    cosines = (unit(found) * unit(expected)).sum(axis=1)
    stretch = abs(np.linalg.norm(found, axis=1) / np.linalg.norm(expected, axis=1) - 1).max()
    holds = cosines.mean() >= MEAN_COSINE and cosines.min() >= LEAST_COSINE and stretch <= MOST_STRETCH
    return f"cosine {cosines.mean():.5f}, least {cosines.min():.5f}, worst norm {stretch:.2%}", bool(holds)


def agreement(model: str, device: str, photos: Sequence[Path], texts: Sequence[str]) -> Checks:
    """With transformers in fp32 on the CPU, which shares nothing with the card."""
    checkpoint = Checkpoint.resolve(model)
    images = peers.transformers_images(model, torch.float32, "cpu", backend="pil")(photos)
    words = peers.transformers_texts(model, torch.float32, "cpu", "max_length")(texts)
    given, rows = Pictures(photos), {}
    for tier, compare in (("exact", exact), ("fast", fast)):
        ours = PooledModel(checkpoint, tier, NoPool(), device=device)
        done = ours.images(dict(zip(given.hashes, given.names, strict=True)), with_detail([*View]), given.read)
        rows[tier] = done.block.vectors
        yield f"{tier} images", *compare(rows[tier][: len(photos)], images)
        yield f"{tier} texts", *compare(ours.texts(texts).block.vectors, words)
    for name, *parts in zip(("views", "detail"), np.split(rows["fast"], 2), np.split(rows["exact"], 2), strict=True):
        yield f"fast {name}, against exact", *fast(*parts)


def recovery(model: str, device: str, paths: Sequence[Path]) -> Checks:
    encoder = Encoder(model, device=device, pool=False)
    expected, card = encoder.embed_images(paths), torch.device(device).index or 0
    gc.collect()
    torch.cuda.empty_cache()
    before = torch.cuda.memory_stats(card)["num_ooms"]
    allowed = (torch.cuda.memory_reserved(card) + SPARE_BYTES) / torch.cuda.get_device_properties(card).total_memory
    torch.cuda.set_per_process_memory_fraction(allowed, card)  # a limit on this process's own allocator
    try:
        figures, holds = fast(encoder.embed_images(paths), expected)
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0, card)
    shortages = torch.cuda.memory_stats(card)["num_ooms"] - before
    yield "out of memory", f"{shortages} times, then {figures}", holds and shortages > 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", help="without one, CLIP and SigLIP ViT-B/16 with random weights")
    parser.add_argument("--photos", type=Path, default=PICTURES, help="a folder of JPEG files")
    parser.add_argument("--images", type=int, default=4000 * settings.workers(), help="how many copies to time")
    arguments = parser.parse_args()
    if (chosen := choose_device(settings.device())).type == "cpu":
        sys.exit("error: torch can use no GPU on this machine.")
    print(f"{describe(chosen)}, {settings.cores()} cores, torch {torch.__version__}")
    device, photos, prompts, failed = str(chosen), sorted(arguments.photos.glob("*.jpg")), made_up.prompts(), 0
    with TemporaryDirectory() as name:
        folder, texts = Path(name), random.Random(0).sample(prompts, 20_000)
        paths, families = (
            made_up.copies(photos, arguments.images, folder),
            () if arguments.model else ("clip", "siglip"),
        )
        for model in [made_up.random_model(folder / one, one) for one in families] or [arguments.model]:
            print(f"\n| {Path(model).name} | Found | |\n|---|---|---|")
            checks = [agreement(model, device, photos[:80], texts[:200])]
            for check in checks + [recovery(model, device, paths[:1000])] * (chosen.type == "cuda"):
                for what, found, holds in check:
                    print(f"| {what} | {found} | {'ok' if holds else 'FAILED'} |", flush=True)
                    failed += not holds
        print(f"\n{encoding.HEADINGS}")
        loop = {"transformers, bf16": peers.transformers_images(model, torch.bfloat16, device, settings.cores())}
        encoding.compare(
            "images", encoding.from_empty_pool(model, "embed_images", folder / "pool"), paths, loop, len(paths)
        )
        encoding.time_texts("texts", model, texts, "max_length", device, folder / "pool")
    sys.exit(f"{failed} checks FAILED." if failed else 0)


if __name__ == "__main__":
    main()
