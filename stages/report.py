"""Write a dataset's report."""

from coldshot.project.stage import dataset_stage
from coldshot.steps.reporting import write_report

with dataset_stage() as paths:
    write_report(paths)
