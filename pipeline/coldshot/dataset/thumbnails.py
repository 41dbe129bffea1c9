"""A small picture of each image, so that a teammate's report has them too."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from coldshot.console import say
from coldshot.errors import ColdshotError, DamagedOutputError
from coldshot.sources.jobs import jobs_of
from coldshot.sources.mapping import map_files
from coldshot.sources.opening import Origin
from coldshot.sources.source import AbsentError
from coldshot.sources.thumbnail import thumbnail
from coldshot.store.dvc.cache import earlier_outputs
from coldshot.store.inspections import Inspection
from coldshot.store.outputs.names import THUMBNAILS
from coldshot.store.outputs.tables import read_table, write_table

MOST = 100_000
# `picture` is a WebP file, or empty if the image does not decode. `since` is that of the image's `Inspection`.
SCHEMA = pa.schema({"sha256": pa.string(), "picture": pa.binary(), "since": pa.int32()})


class Thumbnail(NamedTuple):
    picture: bytes
    since: int = 1  # 0.2.0 had no such column

    def shows(self, found: Inspection) -> bool:
        return self.since >= found.since and bool(self.picture or found.problem)


def pictured(manifest: pa.Table) -> list[str]:
    """The hashes of the images that get a thumbnail."""
    return sorted(set(manifest["sha256"].filter(manifest["scored"]).drop_null().to_pylist()))[:MOST]


def make_thumbnails(
    manifest: pa.Table, source: Origin, found: Mapping[str, Inspection], ready: Mapping[str, bytes], output: Path
) -> None:
    """An earlier one is kept, unless the image now decodes to other pixels and is at hand.

    `ready` has those that were made as their images were encoded, which spares reading the files again.
    """
    wanted = {sha256: found[sha256] for sha256 in pictured(manifest)}
    pictures = _earlier(output, wanted)
    made = {sha256: ready[sha256] for sha256 in _missing(pictures, wanted) if sha256 in ready}
    if missing := _missing(pictures, wanted) - made.keys():
        try:
            jobs = jobs_of(source.open().read(missing), lambda _: None)
            made |= dict(map_files(_of_job, jobs, "Making thumbnails", len(missing)))
        except AbsentError:
            say(f"{source} is not on this machine, so {len(missing)} images get no new thumbnail.")
        else:
            if missing - made.keys():
                raise ColdshotError(f"Some images in {source} changed during this run. Run it again.")
    pictures |= {sha256: Thumbnail(picture, wanted[sha256].since) for sha256, picture in made.items()}
    rows = [{"sha256": sha256, **pictures[sha256]._asdict()} for sha256 in wanted if sha256 in pictures]
    write_table(output / THUMBNAILS, pa.Table.from_pylist(rows, SCHEMA))
    if made:
        print(f"{output}: {len(made)} new, {len(pictures) - len(made)} kept")


def _of_job(sha256: str, data: bytes, _: None) -> tuple[str, bytes]:
    return sha256, thumbnail(data)


def _missing(pictures: Mapping[str, Thumbnail], wanted: Mapping[str, Inspection]) -> set[str]:
    return {sha256 for sha256, found in wanted.items() if sha256 not in pictures or not pictures[sha256].shows(found)}


def _earlier(output: Path, wanted: Mapping[str, Inspection]) -> dict[str, Thumbnail]:
    pictures, missing = dict[str, Thumbnail](), set(wanted)
    for cached in earlier_outputs(output):
        try:
            columns = read_table(cached.files[THUMBNAILS]).to_pydict().values() if cached.has(THUMBNAILS) else ()
            pictures |= {sha256: Thumbnail(*rest) for sha256, *rest in zip(*columns, strict=True) if sha256 in missing}
        except DamagedOutputError:
            cached.evict_damaged()
        if not (missing := _missing(pictures, wanted)):
            break
    return pictures


def read_thumbnails(output: Path) -> dict[str, bytes]:
    table = read_table(output / THUMBNAILS)
    return dict(zip(table["sha256"].to_pylist(), table["picture"].to_pylist(), strict=True))
