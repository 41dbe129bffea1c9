"""The nouns of a WordNet, by id and by name."""

from collections import defaultdict
from collections.abc import Mapping
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from coldshot.errors import ColdshotError
from coldshot.sources.locating import locate
from coldshot.text.wordnet.location import SHIPPED, find_database, hash_database

GAPS = " -_.'\u2019"
_WITHOUT_GAPS = str.maketrans("", "", GAPS)


class Nouns:
    """A noun is its id: the number in its wnid. Only the few that a dataset reaches become Python objects."""

    def __init__(self, table: pa.Table) -> None:
        self._table = table.combine_chunks()
        self._ids = self._table["id"].to_numpy()
        self._rows = dict(zip(self._ids.tolist(), range(len(table)), strict=True))
        self._sizes = self._table["size"].to_numpy()
        self._total = int(self._sizes.max())
        self._lineages: dict[int, tuple[int, ...]] = {}

    @classmethod
    def load(cls, fingerprint: Mapping[str, str | None]) -> Self:
        if (source := fingerprint["source"]) is None:
            return cls(pq.ParquetFile(SHIPPED).read())
        database = find_database(locate(source))
        if hash_database(database) != fingerprint["wordnet"]:
            raise ColdshotError(f"{source} has changed since the `inputs` stage ran. Run `dvc repro` again.")
        from coldshot.text.wordnet.from_nltk import read_nouns  # NLTK is slow to import

        return cls(read_nouns(database))

    def by_wnid(self, wnid: str | None) -> int | None:
        return int(wnid[1:]) if wnid and int(wnid[1:]) in self._rows else None

    def pick(self, draw: int) -> int:
        return int(self._ids[draw % len(self._ids)])

    def senses(self, name: str) -> dict[int, int]:
        """Each noun with this name, and its rank among them. "tea cup" finds "teacup" unless it is a name itself."""
        spellings, rows, ranks = self._spellings
        places = self._places.get(name.lower().translate(_WITHOUT_GAPS), [])
        places = [place for place in places if spellings[place] == name.lower()] or places
        return {int(self._ids[rows[place]]): int(ranks[place]) for place in places}

    def names(self, noun: int) -> list[str]:
        return list(self._table["names"][self._rows[noun]].as_py())

    def name(self, noun: int) -> str:
        return self.names(noun)[0]

    def is_instance(self, noun: int) -> bool:
        return bool(self._table["instance"][self._rows[noun]].as_py())

    def share(self, noun: int) -> float:
        """The part of all kinds of thing that lie at or under a noun."""
        return float(self._sizes[self._rows[noun]]) / self._total

    def parents(self, noun: int) -> list[int]:
        return list(self._table["parents"][self._rows[noun]].as_py())

    def children(self, noun: int) -> list[int]:
        """The kinds directly under a noun, in WordNet's order. Instances are no kinds."""
        parents, children = self._links
        return list(children[np.searchsorted(parents, noun) : np.searchsorted(parents, noun, "right")].tolist())

    def ancestors(self, noun: int) -> tuple[int, ...]:
        """Every noun above, by any link, nearest first."""
        if noun not in self._lineages:
            found = self.parents(noun)
            for ancestor in found:  # grows as it is read
                found += [parent for parent in self.parents(ancestor) if parent not in found]
            self._lineages[noun] = tuple(found)
        return self._lineages[noun]

    @cached_property
    def _links(self) -> tuple[np.ndarray, np.ndarray]:
        kinds = self._table.filter(pc.invert(self._table["instance"]))
        parents = pc.list_flatten(kinds["parents"]).to_numpy()
        children = kinds["id"].take(pc.list_parent_indices(kinds["parents"])).to_numpy()
        order = np.lexsort((children, parents))
        return parents[order].astype(np.int64), children[order]

    @cached_property
    def _spellings(self) -> tuple[list[str], np.ndarray, np.ndarray]:
        """Each name of each noun, in lower case, with the noun's row and its rank."""
        names, ranks = self._table["names"], self._table["ranks"]
        spellings = pc.utf8_lower(pc.list_flatten(names)).to_pylist()
        return spellings, pc.list_parent_indices(names).to_numpy(), pc.list_flatten(ranks).to_numpy()

    @cached_property
    def _places(self) -> dict[str, list[int]]:
        places = defaultdict(list)
        for place, key in enumerate("\n".join(self._spellings[0]).translate(_WITHOUT_GAPS).split("\n")):
            places[key].append(place)
        return places


def as_wnid(noun: int) -> str:
    return f"n{noun:08d}"
