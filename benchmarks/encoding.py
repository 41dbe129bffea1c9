"""Images a second, files to vectors, beside a plain transformers loop. See docs/performance.md."""

import argparse
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
from PIL import Image
from transformers import AutoImageProcessor, AutoModel

from coldshot import Encoder
from coldshot.methods.zero_shot import Floats, unit

BATCH = 8

Embed = Callable[[list[Path]], Floats]


def with_transformers(name: str, dtype: torch.dtype) -> Embed:
    model, processor = AutoModel.from_pretrained(name, dtype=dtype), AutoImageProcessor.from_pretrained(name)

    @torch.inference_mode()
    def batch(paths: list[Path]) -> torch.Tensor:
        pixels = processor([Image.open(path).convert("RGB") for path in paths], return_tensors="pt")["pixel_values"]
        return torch.as_tensor(model.get_image_features(pixels.to(dtype)).pooler_output).float()

    return lambda paths: torch.cat([batch(paths[at : at + BATCH]) for at in range(0, len(paths), BATCH)]).numpy()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path, help="a folder of JPEG files")
    parser.add_argument("model")
    arguments = parser.parse_args()
    paths, name = sorted(arguments.photos.glob("*.jpg")), arguments.model
    with TemporaryDirectory() as pool:
        ways: dict[str, Callable[[], Embed]] = {
            "transformers, fp32": lambda: with_transformers(name, torch.float32),
            "transformers, bf16": lambda: with_transformers(name, torch.bfloat16),
            "coldshot, exact": lambda: Encoder(name, "exact", pool=pool, device="cpu").embed_images,
            "coldshot, fast": lambda: Encoder(name, pool=pool, device="cpu").embed_images,
            "coldshot, from the pool": lambda: Encoder(name, pool=pool).embed_images,
        }
        reference = None
        for way, load in ways.items():
            embed = load()
            embed(paths[:BATCH])  # loading and warming up are not timed
            start = time.perf_counter()
            vectors = unit(embed(paths[BATCH:]))
            rate = len(vectors) / (time.perf_counter() - start)
            reference = vectors if reference is None else reference
            print(f"| {way} | {rate:.1f} | {np.min((vectors * reference).sum(axis=1)):.4f} |", flush=True)


if __name__ == "__main__":
    main()
