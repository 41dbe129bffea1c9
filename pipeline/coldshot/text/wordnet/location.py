"""Where a WordNet's files are."""

from pathlib import Path

from coldshot.errors import ColdshotError
from coldshot.hashing import hash_json
from coldshot.store.file_memory import FileMemory

SHIPPED = Path(__file__).with_name("nouns.parquet")
# A user may name the database itself, NLTK's `corpora` folder, `nltk_data`, or Princeton's unpacked archive.
PLACES = ("", "dict", "wordnet", "wordnet.zip", "corpora/wordnet", "corpora/wordnet.zip")
NOUN_FILES = ("data.noun", "index.noun")


def find_database(path: Path) -> Path:
    for place in (path / place for place in PLACES):
        if all((place / file).is_file() for file in NOUN_FILES) or (place.suffix == ".zip" and place.is_file()):
            return place
    raise ColdshotError(
        f"There is no WordNet at {path}. Set `hierarchy.wordnet` to the folder that holds data.noun, "
        "to NLTK's wordnet.zip, or to null."
    )


def hash_database(database: Path) -> str:
    with FileMemory(database) as digest:
        return hash_json([digest(database / file) for file in NOUN_FILES] if database.is_dir() else digest(database))
