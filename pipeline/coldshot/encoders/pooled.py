"""A model behind the pool: look each vector up, and load the model only for those that are missing."""

import hashlib
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from coldshot.config.views import DETAIL, View, with_detail
from coldshot.console import progress, say
from coldshot.encoders.checkpoint import Checkpoint
from coldshot.encoders.gathering import Gathering
from coldshot.encoders.inspecting import PooledInspections, ReadImages, is_current
from coldshot.encoders.preparing import Finding, Wanted
from coldshot.encoders.runners import InProcess, OnRay
from coldshot.errors import ColdshotError, some
from coldshot.sources.jobs import jobs_of
from coldshot.sources.source import AbsentError
from coldshot.store.block import Block, Shelf
from coldshot.store.inspections import Inspection
from coldshot.store.pool.import_v1 import import_v1, old_segments
from coldshot.store.pool.pool import Pool

Refill = Callable[[Shelf, Collection[bytes]], None]
Lacking = Mapping[str, list[str]]  # the views of each image that have no vector yet


@dataclass(frozen=True)
class Embedded:
    """`encoded` and `reused` count inputs of the model: texts, or views of images, with or without their detail."""

    block: Block
    encoded: int
    reused: int
    inspections: dict[str, Inspection]  # of each image, by its hash
    thumbnails: dict[str, bytes] = field(default_factory=dict)

    @cached_property
    def skipped(self) -> dict[str, str]:
        """Why each image without vectors did not decode."""
        return {sha256: found.problem for sha256, found in self.inspections.items() if found.problem}

    @cached_property
    def blank(self) -> set[str]:
        return {sha256 for sha256, found in self.inspections.items() if found.blank}

    def say_blanks(self, names: Mapping[str, str]) -> None:
        if blanks := sorted(names[sha256] for sha256 in self.blank):
            say(f"{len(blanks)} blank, of one flat colour, and so of low confidence: {some(blanks)}")

    def after(self, encoded_earlier: int) -> Embedded:
        """With some of the reused ones counted as encoded, since the same stage encoded them a moment ago."""
        return replace(self, encoded=self.encoded + encoded_earlier, reused=self.reused - encoded_earlier)

    @property
    def work(self) -> str:
        return f"encoded {self.encoded}, reused {self.reused}"


class PooledModel:
    """`refill` is called when the pool lacks a vector, and may add to it before anything is encoded.

    `earlier_inspections` is called when it lacks an inspection. With a `ray_address`, the encoding is done there.
    Threads may share one.
    """

    def __init__(
        self,
        checkpoint: Checkpoint,
        precision: str,
        pool: Pool,
        *,
        device: str | None = None,
        scratch: Path | None = None,
        refill: Refill | None = None,
        earlier_inspections: Callable[[], Mapping[str, Inspection]] = dict,
        ray_address: str | None = None,
    ) -> None:
        self._checkpoint, self._pool = checkpoint, pool
        self._scratch, self._refill = scratch, refill
        self._earlier_inspections = earlier_inspections
        self._runner = (
            OnRay(checkpoint, precision, ray_address) if ray_address else InProcess(checkpoint, precision, device)
        )
        self.image_shelf = Shelf(checkpoint.identity, precision, "images")
        self.text_shelf = Shelf(checkpoint.identity, precision, "texts")
        self._inspections = PooledInspections(pool, self.image_shelf)

    def image_key(self, sha256: str, view: str, since: int = 1) -> bytes:
        """`since` is the first decoder version that gave the image's pixels, so a new one changes few keys."""
        return _key(self.image_shelf, f"decoder {since}", view, sha256)

    def text_key(self, text: str) -> bytes:
        return _key(self.text_shelf, text)

    def texts(self, texts: Sequence[str]) -> Embedded:
        """A row for each distinct text, in order."""
        by_key = {self.text_key(text): text for text in texts}
        rows = self._look_up(self.text_shelf, by_key)
        missing = {key: by_key[key] for key in rows.missing}
        if missing:
            self._encode_texts(rows, missing)
        block = rows.finish()
        if cut := [f"{text[:60]}..." for text, is_cut in zip(by_key.values(), block.cut, strict=True) if is_cut]:
            say(f"{len(cut)} of the texts passed the model's token limit, and lost their ends: {some(cut)}")
        return Embedded(block, len(missing), len(by_key) - len(missing), {})

    def images(
        self, names: Mapping[str, str], views: Sequence[str], read: ReadImages, pictured: Collection[str] = ()
    ) -> Embedded:
        """A row for each view of each image that decodes, view by view. `names` maps hashes to names for messages.

        For their detail too, give the views `with_detail`. Of the `pictured` images, those that must be read get a
        thumbnail.
        """
        found = self._known(names)
        rows, lacking = self._look_up_images(found, views)
        # What an earlier decoder made of a file holds only until the file is at hand, and this one has seen it.
        unsure = [s for s, one in found.items() if not is_current(one) and (one.problem or lacking[s] != [*views])]
        if unsure and (seen := self._inspections.inspect(unsure, names, read)):
            changed = any(one.since != found[sha256].since for sha256, one in seen.items())
            found |= seen
            rows, lacking = self._look_up_images(found, views) if changed else (rows, lacking)

        thumbnails: dict[str, bytes] = {}
        if wanted := _unencoded(found, lacking):  # so a teammate needs no images for the sake of a bad one
            try:
                keys = {s: {view: self.image_key(s, view, found[s].since) for view in lacking[s]} for s in wanted}
                asked = {s: Wanted(names[s], own, s in pictured) for s, own in keys.items()}
                thumbnails = self._encode_images(rows, asked, found, read)
            except AbsentError:  # a shared pool told of new pixels, whose vectors it lacks. The old ones must serve
                found |= {sha256: self._earlier.get(sha256, Inspection()) for sha256 in wanted}
                rows, lacking = self._look_up_images(found, views)
                if _unencoded(found, lacking):
                    raise
            else:
                if unread := _unencoded(found, self._lacking(rows, {s: found[s] for s in wanted}, views)):
                    raise ColdshotError(f"{some(names[s] for s in unread)} changed during this run. Run it again.")
        if any(one.problem and lacking[sha256] != [*views] for sha256, one in found.items()):  # it decoded once
            rows, _ = self._look_up_images({s: one for s, one in found.items() if not one.problem}, views)
        sound = [sha256 for sha256, one in found.items() if not one.problem]
        encoded = sum(_inputs(lacking[sha256]) for sha256 in sound if lacking[sha256])
        return Embedded(rows.finish(), encoded, len(sound) * _inputs(views) - encoded, found, thumbnails)

    def lacks_only_detail(self, hashes: Collection[str]) -> bool:
        """Whether asking for detail would encode again any of these images that the pool already has."""
        found = self._known(hashes)
        plain, detail = ([self.image_key(s, view, found[s].since) for s in found] for view in with_detail([View.RAW]))
        lacking = self._pool.lacking(self.image_shelf, plain + detail)
        return any(first not in lacking and second in lacking for first, second in zip(plain, detail, strict=True))

    def _known(self, hashes: Collection[str]) -> dict[str, Inspection]:
        """In the order of the hashes. An image of which nothing is known may have vectors from the first decoder."""
        pooled = self._inspections.read(hashes)
        earlier = {s: self._earlier[s] for s in hashes if s not in pooled and s in self._earlier}
        self._inspections.write(earlier)
        return dict.fromkeys(hashes, Inspection()) | earlier | pooled

    @cached_property
    def _earlier(self) -> Mapping[str, Inspection]:
        return self._earlier_inspections()

    def _look_up_images(self, found: Mapping[str, Inspection], views: Sequence[str]) -> tuple[Gathering, Lacking]:
        keys = [self.image_key(sha256, view, one.since) for view in views for sha256, one in found.items()]
        rows = self._look_up(self.image_shelf, keys)
        return rows, self._lacking(rows, found, views)

    def _lacking(self, rows: Gathering, found: Mapping[str, Inspection], views: Sequence[str]) -> Lacking:
        return {
            sha256: [view for view in views if rows.missing and self.image_key(sha256, view, one.since) in rows.missing]
            for sha256, one in found.items()
        }

    def _encode_images(
        self, rows: Gathering, wanted: Mapping[str, Wanted], found: dict[str, Inspection], read: ReadImages
    ) -> dict[str, bytes]:
        """Returns the thumbnails, and updates `found`.

        Only decoding tells an image's `since`, so a block gets its true keys as it arrives.
        """
        owners = {key: (sha256, view) for sha256, one in wanted.items() for view, key in one.keys.items()}
        thumbnails, revised, begun = dict[str, bytes](), set[str](), set[str]()

        def report(finding: Finding) -> None:
            if finding.inspection.since != found[finding.sha256].since:
                revised.add(finding.sha256)
            found[finding.sha256] = finding.inspection
            if finding.thumbnail is not None:
                thumbnails[finding.sha256] = finding.thumbnail

        def true_key(key: bytes) -> bytes:
            sha256, view = owners[key]
            return self.image_key(sha256, view, found[sha256].since) if sha256 in revised else key

        with (
            closing(self._runner.images(jobs_of(read(wanted), wanted.__getitem__), len(wanted), report)) as blocks,
            self._inspections.writer() as keep,
            self._pool.writer(self.image_shelf, self._checkpoint.name) as publish,
            progress("Encoding images", len(wanted)) as advance,
        ):
            for block in blocks:
                new = {owners[key][0] for key in block.keys} - begun
                begun |= new
                keep({sha256: found[sha256] for sha256 in new})
                rows.rekey(block.keys, true_keys := list(map(true_key, block.keys)))
                publish(block := replace(block, keys=true_keys))
                rows.add(block)
                advance(len(new))
        return thumbnails

    def _encode_texts(self, rows: Gathering, texts: Mapping[bytes, str]) -> None:
        with (
            closing(self._runner.texts(texts)) as blocks,
            self._pool.writer(self.text_shelf, self._checkpoint.name) as publish,
            progress("Encoding texts", len(texts)) as advance,
        ):
            for block in blocks:
                publish(block)
                rows.add(block)
                advance(len(block.keys))

    def _look_up(self, shelf: Shelf, keys: Collection[bytes]) -> Gathering:
        rows = Gathering(keys, self._scratch)
        for block in self._pool.read(shelf, rows.missing):
            rows.add(block)
        for block in import_v1(self._pool, old_segments(self._pool, shelf)) if rows.missing else ():
            if (found := block.claim(rows.missing.keys() & block.keys)).keys:
                rows.add(found)
        if rows.missing and self._refill:
            self._refill(shelf, rows.missing)
            for block in self._pool.read(shelf, rows.missing):
                rows.add(block)
        return rows


def _inputs(views: Sequence[str]) -> int:
    return len({view.removesuffix(DETAIL) for view in views})


def _unencoded(found: Mapping[str, Inspection], lacking: Lacking) -> list[str]:
    return [sha256 for sha256, views in lacking.items() if views and not found[sha256].problem]


def _key(shelf: Shelf, *content: str) -> bytes:
    return hashlib.sha256("\0".join([*shelf, *content]).encode(errors="surrogatepass")).digest()
