"""Find each class in WordNet, or in the user's hierarchy file."""

from coldshot.files import read_json
from coldshot.layout import WORDNET_FINGERPRINT
from coldshot.report.spreadsheet import write_csv
from coldshot.stage import dataset_stage
from coldshot.steps.placing import place_classes
from coldshot.steps.stored import name_vectors
from coldshot.store.tables import read_table, write_table
from coldshot.store.vectors import VectorStore
from coldshot.text.wordnet.nouns import Nouns

with dataset_stage() as paths:
    places = place_classes(
        read_table(paths.classes),
        read_json(paths.hierarchy_fingerprint).get("hierarchy", {}),
        Nouns.load(read_json(WORDNET_FINGERPRINT)),
        name_vectors(read_table(paths.prompts), VectorStore(paths.prompt_vectors)),
    )
    write_table(paths.relatives, places.relatives)
    write_csv(paths.sheet("senses"), places.senses)
