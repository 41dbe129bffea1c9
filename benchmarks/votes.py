"""Each template's vote at ImageNet's size, with the bound and without. See docs/performance.md."""

import argparse
import time
from pathlib import Path

import numpy as np

from benchmarks.made_up import imagenet_names
from coldshot import Encoder
from coldshot.methods.arrays import Floats, unit
from coldshot.methods.hierarchy.consistency import votes
from coldshot.methods.hierarchy.template_votes import Voter
from coldshot.text.templates import SETS, fill, read_templates

IMAGES, TEMPLATES, BATCH = 50_000, 80, 8192


def compare(what: str, texts: Floats, images: Floats) -> None:
    """`texts` is (templates, classes, d). Both are repeated up to the full size; the plain way gets one batch."""
    texts = np.resize(texts, (TEMPLATES, *texts.shape[1:]))
    members, texts = np.arange(texts[..., 0].size).reshape(TEMPLATES, -1), texts.reshape(-1, texts.shape[2])
    images, start = np.resize(images, (IMAGES, images.shape[1])), time.perf_counter()
    voter = Voter(texts, members, images[:BATCH], IMAGES)
    found = [voter(images[at : at + BATCH]) for at in range(0, IMAGES, BATCH)]
    bounded = time.perf_counter()
    same = (found[0] == votes(images[:BATCH], (unit(texts[rows]) for rows in members))).mean()
    plain = (time.perf_counter() - bounded) * IMAGES / BATCH
    kept = voter.bound.candidates(unit(images[:1000])).mean() if voter.bound else 1
    print(f"| {what} | {kept:.1%} | {bounded - start:.0f} s | {plain:.0f} s | {same:.4%} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("images", type=Path, help="ImageNet's class folders")
    parser.add_argument("model")
    arguments = parser.parse_args()
    encoder, names = Encoder(arguments.model), imagenet_names().values()
    texts = np.stack([encoder.embed_texts(fill(one, name) for name in names) for one in read_templates(SETS["small"])])
    images = encoder.embed_images(sorted(arguments.images.glob("*/*")))
    compare("real", texts, images)
    random = np.random.default_rng(0)
    compare("noise", *(random.standard_normal(part.shape, np.float32) for part in (texts, images)))


if __name__ == "__main__":
    main()
