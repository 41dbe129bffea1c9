"""List a dataset's images with their hashes, splits and labels."""

from coldshot.dataset.manifest import build_manifest
from coldshot.files import read_json
from coldshot.project.stage import dataset_stage
from coldshot.store.outputs.tables import write_table

with dataset_stage() as paths:
    manifest, labels = build_manifest(read_json(paths.images_fingerprint))
    write_table(paths.manifest, manifest)
    write_table(paths.labels, labels)
