"""Check params.yaml, and fingerprint all that the other stages read from outside the pipeline."""

from coldshot.project import layout
from coldshot.project.edited import keep_edited_results
from coldshot.project.fingerprints.inputs import write_fingerprints
from coldshot.project.params import project_params
from coldshot.store.dvc.cache import evict_damaged_results


def run() -> None:
    params = project_params()
    keep_edited_results(params.datasets)
    evict_damaged_results(layout.RESULTS)
    write_fingerprints(params)
