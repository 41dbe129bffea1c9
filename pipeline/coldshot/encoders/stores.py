"""From the pool and the model to a stage's self-contained store."""

from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path

import pyarrow as pa

from coldshot.config import settings
from coldshot.encoders.checkpoint import Checkpoint
from coldshot.encoders.pooled import Embedded, PooledModel
from coldshot.store.block import Block
from coldshot.store.dvc.refill import earlier_inspections, refill
from coldshot.store.inspections import write_inspections
from coldshot.store.outputs.names import UNDECODABLE
from coldshot.store.outputs.tables import write_table
from coldshot.store.outputs.vectors import write_vectors
from coldshot.store.pool.pool import Pool

SKIPPED = pa.schema({"sha256": pa.string(), "reason": pa.string()})


def stage_model(checkpoint: Checkpoint, precision: str, output: Path) -> PooledModel:
    """A model behind the pool, and behind the earlier copies of this output."""
    pool = Pool()
    output.parent.mkdir(parents=True, exist_ok=True)
    return PooledModel(
        checkpoint,
        precision,
        pool,
        scratch=output.parent,
        refill=partial(refill, pool, output, checkpoint.name),
        earlier_inspections=partial(earlier_inspections, output),
        ray_address=settings.ray_address(),
    )


def store_texts(model: PooledModel, texts: Iterable[str], output: Path, encoded_earlier: int = 0) -> Block:
    """Store each distinct text, in order. `encoded_earlier` counts those that this stage has already encoded."""
    distinct = list(dict.fromkeys(texts))
    done = model.texts(distinct)
    write_vectors(output, model.text_shelf, done.block, {"text": distinct})
    if distinct:
        print(f"{output}: {done.after(encoded_earlier).work}")
    return done.block


def store_images(model: PooledModel, hashes: list[str], views: Sequence[str], done: Embedded, output: Path) -> None:
    columns = {"sha256": hashes * len(views), "view": [str(view) for view in views for _ in hashes]}
    write_vectors(output, model.image_shelf, done.block, columns)
    skipped = [{"sha256": sha256, "reason": reason} for sha256, reason in sorted(done.skipped.items())]
    write_table(output / UNDECODABLE, pa.Table.from_pylist(skipped, SKIPPED))
    write_inspections(output, done.inspections)
    print(f"{output}: {done.work}")
