"""A small picture of each image, so that a teammate's report has them too."""

import io
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path

import pyarrow as pa
from PIL import Image

from coldshot.config import settings
from coldshot.console import progress, say
from coldshot.errors import BadImageError, ColdshotError, DamagedOutputError
from coldshot.sources.decode import decode
from coldshot.sources.opening import Origin
from coldshot.sources.source import AbsentError
from coldshot.store.dvc.cache import earlier_outputs
from coldshot.store.outputs.names import THUMBNAILS
from coldshot.store.outputs.tables import read_table, write_table

SIDE = 112
MOST = 100_000
AT_ONCE = 64
# `picture` is a WebP file, or empty if the image does not decode.
SCHEMA = pa.schema({"sha256": pa.string(), "picture": pa.binary()})


def make_thumbnails(manifest: pa.Table, source: Origin, output: Path) -> None:
    wanted = sorted(set(manifest["sha256"].filter(manifest["scored"]).drop_null().to_pylist()))[:MOST]
    pictures = _earlier(output, set(wanted))
    reused = len(pictures)
    if missing := set(wanted) - pictures.keys():
        try:
            pictures |= _made(source.open().read(missing), len(missing))
        except AbsentError:
            say(f"{source} is not on this machine, so {len(missing)} images get no thumbnail.")
        else:
            if not missing <= pictures.keys():
                raise ColdshotError(f"Some images in {source} changed during this run. Run it again.")
    hashes = [sha256 for sha256 in wanted if sha256 in pictures]
    write_table(output / THUMBNAILS, pa.table([hashes, [pictures[sha256] for sha256 in hashes]], schema=SCHEMA))
    if len(pictures) > reused:
        print(f"{output}: {len(pictures) - reused} new, {reused} kept")


def _earlier(output: Path, wanted: set[str]) -> dict[str, bytes]:
    found: dict[str, bytes] = {}
    for cached in earlier_outputs(output):
        try:
            rows = read_table(cached.files[THUMBNAILS]).to_pydict().values() if cached.has(THUMBNAILS) else ()
            found |= {sha256: picture for sha256, picture in zip(*rows, strict=True) if sha256 in wanted}
        except DamagedOutputError:
            cached.evict_damaged()
        if len(found) == len(wanted):
            break
    return found


def _made(images: Iterator[tuple[str, bytes]], count: int) -> dict[str, bytes]:
    made: dict[str, bytes] = {}
    with ThreadPoolExecutor(settings.workers()) as threads, progress("Making thumbnails", count) as advance:
        while batch := dict(islice(images, AT_ONCE)):
            made |= zip(batch, threads.map(thumbnail, batch.values()), strict=True)
            advance(len(batch))
    return made


def thumbnail(data: bytes) -> bytes:
    """With none of the file's metadata, such as where a photo was taken: a report gets sent around."""
    try:
        image = decode(data, least_side=SIDE)
    except BadImageError:
        return b""
    image.thumbnail((SIDE, SIDE))
    Image.frombytes("RGB", image.size, image.tobytes()).save(buffer := io.BytesIO(), "WEBP", quality=60, method=1)
    return buffer.getvalue()


def read_thumbnails(output: Path) -> dict[str, bytes]:
    return dict(zip(*read_table(output / THUMBNAILS).to_pydict().values(), strict=True))
