"""How fast files become stored vectors if the tower takes no time, and so how many GPUs the cores could feed."""

import argparse
import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from benchmarks.made_up import copies
from coldshot.config import settings
from coldshot.encoders.backends.text_rules import text_rule
from coldshot.encoders.checkpoint import Checkpoint
from coldshot.encoders.fast.blueprint import Preprocessing
from coldshot.encoders.fast.pixels import view_pixels
from coldshot.encoders.fast.probes import PICTURES
from coldshot.encoders.pooled import PooledModel
from coldshot.encoders.protocol import Pace
from coldshot.sources.jobs import LocalFiles
from coldshot.sources.pictures import Pictures
from coldshot.store.block import Logits
from coldshot.store.pool.pool import Pool

LATENCY = 0.005


class Instant:
    """An image tower with SigLIP's preprocessing and no arithmetic."""

    logits, pace, least_side = Logits(1, 0), Pace(256, streams=2, threads=1, on_card=True), 896
    prepare = staticmethod(partial(view_pixels, Preprocessing(224, 224, None, 3, [], [])))

    def encode(self, inputs: Sequence[Any]) -> Any:
        return np.ones((len(inputs), 2, 768), np.float32)


class Distant(Path):
    """A file whose every opening takes a while, as on a network disk."""

    def open(self, *arguments: Any, **options: Any) -> Any:
        time.sleep(LATENCY)
        return super().open(*arguments, **options)


def rate(paths: Sequence[Path], pool: Path, kind: type[Path]) -> float:
    """Images a second, from their hashes."""
    model = PooledModel(Checkpoint("instant", None, None, {}, text_rule({})), "fast", Pool(str(pool)))
    model._runner._towers["images"] = Instant()  # type: ignore[union-attr]
    files = dict(zip(Pictures(paths).hashes, map(kind, paths), strict=True))
    start = time.perf_counter()
    model.images(
        {sha256: sha256 for sha256 in files}, ["raw"], lambda wanted: LocalFiles({s: files[s] for s in wanted})
    )
    return len(paths) / (time.perf_counter() - start)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--photos", type=Path, default=PICTURES, help="a folder of JPEG files")
    parser.add_argument("--images", type=int, default=4000 * settings.workers())
    arguments = parser.parse_args()
    from benchmarks.feeding import Distant  # under this name, other processes can import it

    with TemporaryDirectory() as name:
        paths = copies(sorted(arguments.photos.glob("*.jpg")), arguments.images, Path(name))
        rate(paths[:10], Path(name, "warm"), Path)
        for disk, kind in (("local", Path), ("5 ms a file", Distant)):
            found = rate(paths, Path(name, disk), kind)
            print(f"| {disk} | {found:,.0f}/s | {found / settings.workers():.0f}/s for each core |", flush=True)


if __name__ == "__main__":
    main()
