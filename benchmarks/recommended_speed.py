"""The time of few_shot and of transductive, each alone, on made-up vectors for 1,000 classes and 88 templates."""

import argparse
import resource
import time

import numpy as np

from coldshot.methods.arrays import Floats
from coldshot.methods.recommended.few_shot import Examples
from coldshot.methods.recommended.posterior import judge
from coldshot.methods.recommended.texts import AT_ONCE, Texts
from coldshot.methods.recommended.transductive import fit_transductive, sample_size

CLASSES, TEMPLATES, WIDTH, SHOTS = 1000, 88, 768, 16


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--images", type=int, default=50_000)
    parser.add_argument("--methods", nargs="+", default=["few_shot", "transductive"])
    arguments, random = parser.parse_args(), np.random.default_rng(0)
    centres = random.standard_normal((CLASSES, WIDTH), np.float32)

    def near_centres(count: int) -> Floats:
        vectors = 3 * random.standard_normal((count, WIDTH), np.float32)
        vectors += centres[np.arange(count) % CLASSES] + 3
        return vectors

    members = {"templates": np.arange(CLASSES * TEMPLATES).reshape(TEMPLATES, CLASSES)}
    texts, batch = Texts.of(near_centres(CLASSES * TEMPLATES), members, [], 100), near_centres(AT_ONCE)
    for method in arguments.methods:
        start = time.perf_counter()
        if method == "few_shot":
            views = np.stack([near_centres(SHOTS * CLASSES) for _ in range(3)], axis=1)
            head = texts.head([Examples.of(views, np.arange(len(views)) % CLASSES)])
        else:
            sample = near_centres(min(arguments.images, sample_size(CLASSES)))
            head = fit_transductive(*texts.see(sample), texts.mixture.classes)
        for done in range(0, arguments.images, AT_ONCE):
            seen = [texts.see(batch[: arguments.images - done]) for _ in ("raw", "flipped")]
            judge(head, seen, *texts.background_lead(seen[0].images), 5)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
        print(f"{method}, {arguments.images:,} images: {time.perf_counter() - start:.0f} s; {peak:.1f} GB so far")


if __name__ == "__main__":
    main()
