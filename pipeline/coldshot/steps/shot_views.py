"""The embed_views stage: draw the shots, and store a few views of each."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import pyarrow as pa

from coldshot.config.views import training_views
from coldshot.console import say
from coldshot.dataset.shots import draw_shots, shot_candidates
from coldshot.encoders.checkpoint import Checkpoint
from coldshot.errors import ColdshotError
from coldshot.project.layout import SHOTS
from coldshot.steps.embedding import embed_views, stage_model, store_images
from coldshot.store.outputs.tables import write_table


def embed_shots(
    manifest: pa.Table,
    source: str,
    count: int,
    seeds: Sequence[int],
    augmented: int,
    checkpoint: Checkpoint,
    precision: str,
    output: Path,
) -> None:
    """Without shots, the output holds only their empty table."""
    labels, paths = shot_candidates(manifest)
    model, views = stage_model(checkpoint, precision, output), training_views(augmented)
    if count and (most := max(Counter(labels.values()).values(), default=0)) > count:
        say(f"A class has {most} training images, and at most {count} are used. Raise `fewshot.shots` to use more.")
    bad: dict[str, str] = {}
    encoded = 0
    while len(shots := draw_shots(labels, bad, count, seeds)):
        drawn = {sha256: paths[sha256] for sha256 in sorted(set(shots["sha256"].to_pylist()))}
        done = embed_views(model, drawn, views, source)
        encoded += done.encoded
        if not done.skipped:
            store_images(model, list(drawn), views, done._replace(encoded=encoded, skipped=bad), output)
            break
        bad |= done.skipped  # the next in line take their places
    else:
        if bad:
            raise ColdshotError(f"None of the training images in {source} decodes.")
        print(f"{output}: encoded 0, reused 0")
    write_table(output / SHOTS, shots)
