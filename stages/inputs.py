"""Check params.yaml, and fingerprint what DVC cannot watch."""

from coldshot.config.params import load_params
from coldshot.errors import plain_errors
from coldshot.project.fingerprints.inputs import write_fingerprints
from coldshot.project.layout import PARAMS
from coldshot.store.dvc.cache import evict_damaged_listings

with plain_errors():
    evict_damaged_listings()
    write_fingerprints(load_params(PARAMS))
