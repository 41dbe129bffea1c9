"""Set the datasets' figures side by side."""

from coldshot.errors import plain_errors
from coldshot.evaluation.side_by_side import write_summary
from coldshot.files import read_json
from coldshot.project.layout import DATASETS_FINGERPRINT, DatasetPaths

with plain_errors():
    write_summary({name: read_json(DatasetPaths(name).figures) for name in read_json(DATASETS_FINGERPRINT)})
