"""The presets that presets.yaml defines."""

import csv
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from coldshot.files import read_json
from coldshot.hashing import hash_json
from coldshot.text.presets.downloads import Download
from coldshot.text.templates import check_templates
from coldshot.userfiles.class_file import ListedClass
from coldshot.userfiles.description_file import read_descriptions

CATALOG: dict[str, Any] = YAML(typ="safe").load(Path(__file__).with_name("presets.yaml"))
OPENAI_LIST = "imagenet1k"


def preset_names(kind: str) -> list[str]:
    return list(CATALOG.get(kind, ()))


def imagenet_classes() -> list[dict[str, str]]:
    with Path(__file__).with_name("imagenet.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


class Preset:
    def __init__(self, kind: str, name: str) -> None:
        self._kind, self._name, self._recipe = kind, name, CATALOG[kind][name]
        file = self._recipe.get("file")
        self.download = Download(CATALOG["sources"][file[0]], *file[1:]) if file else None
        self.pin = hash_json(self._recipe)[:16]

    def read(self) -> Any:
        """What the user's own file or list would give."""
        if self.download is None:
            return self._recipe["value"]
        if self._kind == "descriptions":
            return read_descriptions(self.download.fetch())
        items = read_json(self.download.fetch())[OPENAI_LIST]
        if self._kind == "templates":
            return check_templates([items[place] for place in self._recipe.get("only", range(len(items)))], self._name)
        by_index, subset = self._recipe["folders"] == "index", self._recipe.get("subset")
        return [
            ListedClass(id=str(index) if by_index else row["wnid"], name=name, wnid=row["wnid"])
            for index, (row, name) in enumerate(zip(imagenet_classes(), items, strict=True))
            if subset is None or row[subset] == "1"
        ]
