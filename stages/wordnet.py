"""Find each class in WordNet, or in the user's hierarchy file."""

from coldshot.files import read_json
from coldshot.project.layout import WORDNET_FINGERPRINT
from coldshot.project.stage import dataset_stage
from coldshot.steps.stored import name_vectors
from coldshot.store.outputs.tables import read_table, write_table
from coldshot.store.outputs.vectors import VectorStore
from coldshot.text.wordnet.nouns import Nouns
from coldshot.text.wordnet.senses import place_classes
from coldshot.userfiles.spreadsheet import write_csv

with dataset_stage() as paths:
    places = place_classes(
        read_table(paths.classes),
        read_json(paths.hierarchy_fingerprint).get("hierarchy", {}),
        Nouns.load(read_json(WORDNET_FINGERPRINT)),
        name_vectors(read_table(paths.prompts), VectorStore(paths.prompt_vectors)),
    )
    write_table(paths.relatives, places.relatives)
    write_csv(paths.sheet("senses"), places.senses)
