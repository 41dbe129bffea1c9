"""Find each class in WordNet, or in the user's hierarchy file."""

from coldshot.classifier.prompts import TextVectors
from coldshot.files import read_json
from coldshot.methods.arrays import unit
from coldshot.project import layout
from coldshot.project.layout import DatasetPaths
from coldshot.store.outputs.tables import read_table, write_table
from coldshot.store.outputs.vectors import VectorStore
from coldshot.text.wordnet.nouns import Nouns
from coldshot.text.wordnet.senses import place_classes
from coldshot.userfiles.spreadsheet import write_csv


def run(paths: DatasetPaths) -> None:
    prompts, store = read_table(paths.prompts), VectorStore(paths.prompt_vectors)
    names = prompts.filter(prompts["method"].to_numpy() == "bare")
    first = TextVectors(
        store.index["text"].to_pylist(), store.read(0, len(names)), store.logits.scale
    )  # names come first
    places = place_classes(
        read_table(paths.classes),
        read_json(paths.hierarchy_fingerprint).get("hierarchy", {}),
        Nouns.load(read_json(layout.WORDNET_FINGERPRINT)),
        unit(first.of(names)),
    )
    write_table(paths.relatives, places.relatives)
    write_csv(paths.sheet("senses"), places.senses)
