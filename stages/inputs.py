"""Check params.yaml, and fingerprint what DVC cannot watch."""

from coldshot.errors import plain_errors
from coldshot.fingerprints.inputs import write_fingerprints
from coldshot.layout import PARAMS
from coldshot.params import load_params
from coldshot.store.dvc_cache import evict_damaged_listings

with plain_errors():
    evict_damaged_listings()
    write_fingerprints(load_params(PARAMS))
