"""The table of nouns, from a WordNet in NLTK's format."""

import io
import warnings
import zipfile
from collections import Counter
from pathlib import Path, PurePosixPath
from typing import Any

import nltk
import pyarrow as pa
from nltk.corpus.reader.wordnet import WordNetCorpusReader

from coldshot.errors import ColdshotError

NOUNS = pa.schema(
    {
        "id": pa.int32(),  # the offset: a wnid without its "n"
        "names": pa.list_(pa.string()),
        "ranks": pa.list_(pa.int8()),  # which sense of each name this is; 0 is the commonest
        "parents": pa.list_(pa.int32()),
        "instance": pa.bool_(),  # one thing, such as Paris, and not a kind of thing
        "size": pa.int32(),  # how many kinds lie at or under it
    }
)


class _Reader(WordNetCorpusReader):  # type: ignore[misc]
    """Stock NLTK wants two things that Debian's WordNet lacks and no noun's place depends on."""

    def map_wn(self, version: str = "wordnet") -> None:
        return None

    def open(self, file: str) -> Any:
        if file == "lexnames":
            return io.StringIO("".join(f"{number} topic{number} 1\n" for number in range(100)))
        return super().open(file)


def read_nouns(database: Path) -> pa.Table:
    """`database` is the folder that holds data.noun, or a zip file such as NLTK's wordnet.zip."""
    database = database.resolve()
    nltk.data.path.append(str(database.parent))  # NLTK opens nothing outside these folders
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The multilingual functions|Discarded redundant search")
            reader = _Reader(_root(database), None)
            synsets = list(reader.all_synsets("n"))
            sizes = Counter(above for synset in synsets for above in synset.closure(lambda below: below.hypernyms()))
        rows = [_row(reader, synset) | {"size": sizes[synset] + 1} for synset in synsets]
    except Exception as error:  # its parser raises many kinds
        raise ColdshotError(f"NLTK cannot read the WordNet at {database}: {error!r}") from None
    return pa.Table.from_pylist(rows, NOUNS)


def _root(database: Path) -> Any:
    if database.is_dir():
        return str(database)
    with zipfile.ZipFile(database) as archive:
        nouns = next(name for name in archive.namelist() if PurePosixPath(name).name == "data.noun")
    return nltk.data.ZipFilePathPointer(str(database), nouns.removesuffix("data.noun"))


def _row(reader: Any, synset: Any) -> dict[str, object]:
    names = synset.lemma_names()
    return {
        "id": synset.offset(),
        "names": [name.replace("_", " ") for name in names],
        "ranks": [reader.synsets(name, "n", check_exceptions=False).index(synset) for name in names],
        # NLTK keeps links in a set, whose order changes from run to run.
        "parents": sorted(parent.offset() for parent in synset.hypernyms() + synset.instance_hypernyms()),
        "instance": not synset.hypernyms() and bool(synset.instance_hypernyms()),
    }
