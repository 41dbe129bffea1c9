"""The time of few_shot and of transductive, each alone, on made-up vectors for 1,000 classes and 88 templates."""

import argparse
import resource
import time

import numpy as np

from coldshot.classifier.recommended import apply, fit
from coldshot.methods.arrays import Floats
from coldshot.methods.examples import Examples
from coldshot.methods.recommended.zero_shot import Texts
from coldshot.store.images import ROWS_AT_ONCE, Images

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
    texts, batch = Texts.of(near_centres(CLASSES * TEMPLATES), members, [], 100), near_centres(ROWS_AT_ONCE)
    # Every shard has the same vectors, so that the memory shown is the method's own.
    images = Images([*map(str, range(arguments.images))], ["raw", "flipped"], lambda start, stop: batch[: stop - start])
    for method in arguments.methods:
        start, shots = time.perf_counter(), None
        if method == "few_shot":
            views = np.stack([near_centres(SHOTS * CLASSES) for _ in range(3)], axis=1)
            shots = Examples.of(views, np.arange(len(views)) % CLASSES)
        if head := fit(method, texts, shots, images):
            apply(texts, {method: head}, images)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
        print(f"{method}, {arguments.images:,} images: {time.perf_counter() - start:.0f} s; {peak:.1f} GB so far")


if __name__ == "__main__":
    main()
