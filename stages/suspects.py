"""Rank the labels that may be wrong. This reads a test split's labels, so no prediction or score may depend on it."""

from coldshot.classifier.prompts import text_side
from coldshot.evaluation.suspects import find_suspects
from coldshot.project.layout import DatasetPaths
from coldshot.project.outputs import Outputs
from coldshot.store.outputs.tables import read_table, write_table


def run(paths: DatasetPaths) -> None:
    outputs = Outputs(paths)
    stores, texts = outputs.stored_images(), text_side(outputs.prompts, outputs.sentences).mixture.linear
    found = find_suspects(read_table(paths.manifest), outputs.classes, read_table(paths.given), stores, texts)
    write_table(paths.suspects, found)
