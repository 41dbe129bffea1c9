"""The embed stages: from the pool and the model to a self-contained store."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path

import pyarrow as pa

from coldshot.config import settings
from coldshot.config.views import View
from coldshot.console import say
from coldshot.dataset.manifest import images_to_label
from coldshot.encoders.checkpoint import Checkpoint
from coldshot.encoders.pooled import Embedded, PooledModel
from coldshot.errors import ColdshotError, some
from coldshot.project.layout import UNDECODABLE
from coldshot.sources.locating import locate
from coldshot.sources.opening import open_source
from coldshot.store.dvc.refill import refill
from coldshot.store.outputs.tables import write_table
from coldshot.store.outputs.vectors import write_vectors
from coldshot.store.pool.pool import Pool

SKIPPED = pa.schema({"sha256": pa.string(), "reason": pa.string()})


def embed_images(
    manifest: pa.Table,
    source: str,
    perturbations: Collection[str],
    checkpoint: Checkpoint,
    precision: str,
    output: Path,
) -> None:
    """Store each view of each distinct image to label. The source is opened only if the pool lacks a vector."""
    views = [view for view in View if view is View.RAW or view in perturbations]
    paths, model = images_to_label(manifest), stage_model(checkpoint, precision, output)
    done = embed_views(model, paths, views, source)
    if 2 * len(done.skipped) > len(paths):
        raise ColdshotError(f"Most of the images in {source} do not decode: {_reasons(paths, done)}.")
    store_images(model, [sha256 for sha256 in paths if sha256 not in done.skipped], views, done, output)


def embed_views(model: PooledModel, paths: Mapping[str, str], views: Sequence[str], source: str) -> Embedded:
    done = model.images(paths, views, lambda wanted: open_source(locate(source)).read(wanted))
    if done.skipped:
        say(f"{len(done.skipped)} skipped: {_reasons(paths, done)}")
    return done


def _reasons(paths: Mapping[str, str], done: Embedded) -> str:
    return some(f"{paths[sha256]}: {reason}" for sha256, reason in done.skipped.items())


def store_images(model: PooledModel, hashes: list[str], views: Sequence[str], done: Embedded, output: Path) -> None:
    columns = {"sha256": hashes * len(views), "view": [str(view) for view in views for _ in hashes]}
    write_vectors(output, model.image_shelf, done.block, columns)
    skipped = [{"sha256": sha256, "reason": reason} for sha256, reason in sorted(done.skipped.items())]
    write_table(output / UNDECODABLE, pa.Table.from_pylist(skipped, SKIPPED))
    print(f"{output}: {done.work}")


def store_texts(model: PooledModel, texts: Iterable[str], output: Path, encoded_earlier: int = 0) -> None:
    """Store each distinct text, in order. `encoded_earlier` counts those that this stage has already encoded."""
    distinct = list(dict.fromkeys(texts))
    done = model.texts(distinct)
    write_vectors(output, model.text_shelf, done.block, {"text": distinct})
    print(f"{output}: {done._replace(encoded=done.encoded + encoded_earlier).work}")


def stage_model(checkpoint: Checkpoint, precision: str, output: Path) -> PooledModel:
    pool = Pool()
    output.parent.mkdir(parents=True, exist_ok=True)
    from_earlier, address = partial(refill, pool, output, checkpoint.name), settings.ray_address()
    return PooledModel(checkpoint, precision, pool, scratch=output.parent, refill=from_earlier, ray_address=address)
