"""Storing the vectors of a dataset's images. Its source is opened only for what the pool lacks."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import pyarrow as pa

from coldshot.console import say
from coldshot.dataset.manifest import images_to_label
from coldshot.dataset.shots import draw_shots, shot_candidates
from coldshot.dataset.thumbnails import pictured
from coldshot.encoders.pooled import Embedded, PooledModel
from coldshot.encoders.stores import store_images
from coldshot.errors import ColdshotError, some
from coldshot.sources.opening import Origin
from coldshot.store.inspections import Inspection
from coldshot.store.outputs.names import SHOTS_FILE
from coldshot.store.outputs.tables import write_table


def embed_images(
    model: PooledModel, manifest: pa.Table, source: Origin, views: Sequence[str], output: Path
) -> Embedded:
    """Each distinct image to label, in each view. Those that are read get a thumbnail too."""
    paths = images_to_label(manifest)
    done = _embed(model, paths, views, source, set(pictured(manifest)))
    if 2 * len(done.skipped) > len(paths):
        raise ColdshotError(f"Most of the images in {source} do not decode: {_reasons(paths, done)}.")
    store_images(model, [sha256 for sha256 in paths if sha256 not in done.skipped], views, done, output)
    return done


def embed_shots(
    model: PooledModel,
    manifest: pa.Table,
    source: Origin,
    count: int,
    seeds: Sequence[int],
    views: Sequence[str],
    output: Path,
) -> None:
    """Draw `count` shots of each class for each seed, and store their views. Without any, only a table."""
    labels, paths = shot_candidates(manifest)
    bad: dict[str, Inspection] = {}
    encoded = 0
    while len(shots := draw_shots(labels, bad, count, seeds)):
        drawn = {sha256: paths[sha256] for sha256 in sorted(set(shots["sha256"].to_pylist()))}
        done = _embed(model, drawn, views, source)
        if not done.skipped:
            store_images(
                model, list(drawn), views, replace(done.after(encoded), inspections=done.inspections | bad), output
            )
            break
        encoded += done.encoded
        bad |= {sha256: done.inspections[sha256] for sha256 in done.skipped}  # the next in line take their places
    else:
        if bad:
            raise ColdshotError(f"None of the training images in {source} decodes.")
    write_table(output / SHOTS_FILE, shots)


def say_cost_of_training_images(manifest: pa.Table, most: int | None) -> None:
    """`most` is `fewshot.max_train`."""
    sizes = Counter(shot_candidates(manifest)[0].values())
    used = sum(size if most is None else min(size, most) for size in sizes.values())
    if used:
        times = used / len(images_to_label(manifest))
        say(
            f"Learning from {used:,} training images. Each is encoded once, unless the pool has it: {times:,.1f} times "
            "the time and space of one view of the images to label. `fewshot.max_train` bounds that."
        )
    if left := sizes.total() - used:
        say(
            f"`fewshot.max_train` is {most}, so {left:,} training images teach only if they are among the shots. "
            "Set it to null to encode them and learn from them all."
        )


def _embed(
    model: PooledModel, paths: Mapping[str, str], views: Sequence[str], source: Origin, pictured: Collection[str] = ()
) -> Embedded:
    done = model.images(paths, views, lambda wanted: source.open().read(wanted), pictured)
    if done.skipped:
        say(f"{len(done.skipped)} skipped: {_reasons(paths, done)}")
    done.say_blanks(paths)
    return done


def _reasons(paths: Mapping[str, str], done: Embedded) -> str:
    return some(f"{paths[sha256]}: {reason}" for sha256, reason in done.skipped.items())
