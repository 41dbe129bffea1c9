"""The fingerprint of a dataset's images."""

from pathlib import Path

from coldshot.errors import ColdshotError
from coldshot.project.fingerprints.sources import Fingerprint, of_file
from coldshot.sources import remote
from coldshot.sources.folder import Folder
from coldshot.sources.opening import open_source
from coldshot.sources.source import Choices, Source
from coldshot.store.outputs.tables import read_table


def image_fingerprint(before: Fingerprint, source: str, choices: Choices, manifest: Path) -> tuple[Fingerprint, bool]:
    """And whether the images are at hand.

    Images at a URL are told by their listing, which stays the same when a server stops refusing one of them.

    So each that the last `manifest` was refused is asked for again. If one comes, `retries` goes up, which reruns that
    stage. The count is kept from then on, or DVC would bring back the old manifest from its run-cache.
    """
    retries = before.get("retries", 0) if before.get("source") == source else 0
    at_hand = False

    def read(location: Path) -> str:
        nonlocal retries, at_hand
        fingerprint = (images := open_source(location, choices)).fingerprint()
        retries += fingerprint == before.get("images") and _serves_a_refused_image(images, manifest)
        at_hand = True
        return fingerprint

    found = of_file(before, "images", source, read)
    return found | {"retries": retries} if retries else found, at_hand


def _serves_a_refused_image(images: Source, manifest: Path) -> bool:
    if not (files := images.listed_at_urls() if isinstance(images, Folder) else []):
        return False
    try:
        rows = read_table(manifest).select(["path", "problem"]).drop_null().to_pylist()
    except ColdshotError:  # DVC makes a missing or damaged one again
        return False
    refused = {row["path"] for row in rows if remote.is_refusal(row["problem"])}
    answers = remote.concurrently(remote.fetch, [file for file in files if file.path in refused])
    return any(isinstance(answer, bytes) for answer in answers)
