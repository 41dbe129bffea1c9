"""List a dataset's images with their hashes, splits and labels."""

from coldshot.console import say
from coldshot.dataset.manifest import build_manifest
from coldshot.files import read_json
from coldshot.project.layout import DatasetPaths
from coldshot.sources.source import AbsentError
from coldshot.store.dvc.cache import restore_earlier_run
from coldshot.store.outputs.tables import write_table

VERSION = 1


def run(paths: DatasetPaths) -> None:
    try:
        manifest, labels = build_manifest(read_json(paths.images_fingerprint))
    except AbsentError:
        if not restore_earlier_run(f"manifest@{paths.name}", paths.images_fingerprint):
            say("The images must be listed. Without them, `dvc pull` can fetch a teammate's list.")
            raise
    else:
        write_table(paths.manifest, manifest)
        write_table(paths.labels, labels)
