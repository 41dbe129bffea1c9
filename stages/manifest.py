"""List a dataset's images with their hashes, splits and labels."""

from coldshot.data.manifest import build_manifest
from coldshot.files import read_json
from coldshot.stage import dataset_stage
from coldshot.store.tables import write_table

with dataset_stage() as paths:
    manifest, labels = build_manifest(read_json(paths.images_fingerprint))
    write_table(paths.manifest, manifest)
    write_table(paths.labels, labels)
