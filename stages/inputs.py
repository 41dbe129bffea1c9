"""Check params.yaml, and fingerprint what DVC cannot watch."""

from coldshot.errors import plain_errors
from coldshot.fingerprints.inputs import write_fingerprints
from coldshot.layout import PARAMS
from coldshot.params import load_params

with plain_errors():
    write_fingerprints(load_params(PARAMS))
