"""Finding the class that a user's file means by a word."""

from collections import defaultdict

import pyarrow as pa

from coldshot.userfiles.names import folded, readable


class ClassLookup:
    def __init__(self, classes: pa.Table) -> None:
        self._by_id = {class_id: [index] for index, class_id in enumerate(classes["id"].to_pylist())}
        self._by_name: dict[str, list[int]] = defaultdict(list)
        self._by_spelling: dict[str, list[int]] = defaultdict(list)
        for index, (class_id, name) in enumerate(zip(self._by_id, classes["name"].to_pylist(), strict=True)):
            self._by_name[name].append(index)
            for spelling in {folded(class_id), folded(name)}:
                self._by_spelling[spelling].append(index)

    def find(self, written: str) -> tuple[list[int], bool]:
        """The classes with this id, else this name, else either in another spelling; and whether it was exact."""
        # Our CSV files put an apostrophe before an id that a spreadsheet would run.
        if (
            exact := self._by_id.get(written)
            or self._by_id.get(written.removeprefix("'"))
            or self._by_name.get(written)
        ):
            return exact, True
        return self._by_spelling.get(folded(written)) or self._by_spelling.get(folded(readable(written)), []), False
