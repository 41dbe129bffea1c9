"""Finding the image that a table's row names."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from urllib.parse import parse_qs, unquote, urlsplit

from coldshot.files import tidy

_ROOTED = re.compile(r"/|[a-z][a-z0-9+.-]*:/", re.IGNORECASE)  # an absolute path, a drive or a URL
_UPLOADED = re.compile(r"(/data/upload/(?:\d+/)?)[0-9a-f]{8}-")  # Label Studio puts a random word before a file's name


class PathIndex:
    """The paths of a dataset's images.

    `own` is for a table that came with the images. Another's `train/1.jpg` may well be no `1.jpg` of theirs.
    """

    def __init__(self, paths: Sequence[str], own: bool = False) -> None:
        self._paths, self._own = paths, own
        self._whole = defaultdict(list)
        for place, path in enumerate(paths):
            self._whole[_normal(path)].append(place)

    def match(self, written: Sequence[str]) -> list[list[int]]:
        """For each path of one table, the places of the images that it may mean.

        Either slash, `./`, and the spelling of accents and spaces make no difference. If no path is then an image's,
        the table was written from another folder or holds ids, and its paths are matched by their ends.
        """
        # Our CSV files put an apostrophe before a path that a spreadsheet would run.
        found = [self._whole.get(_normal(p)) or self._whole.get(_normal(p.removeprefix("'")), []) for p in written]
        if any(found):
            return found
        ends = {path: self._by_end(path) for path in written}
        longest: dict[int, int] = defaultdict(int)
        for length, places in ends.values():
            for place in places[:1]:
                longest[place] = max(longest[place], length)
        # Where `/x/cat/1.jpg` is there, a missing `/x/dog/1.jpg` must not fall back on it.
        kept = {path: places for path, (length, places) in ends.items() if places and length >= longest[places[0]]}
        return [kept.get(path, []) for path in written]

    def _by_end(self, written: str) -> tuple[int, list[int]]:
        """The images that share the most of their last folders and name with a path, and how many parts that is."""
        is_rooted = bool(_ROOTED.match(written.replace("\\", "/")))
        for path in (_served(written), written) if is_rooted else (written,):
            parts = _normal(path).casefold().split("/")
            for start in range(len(parts)):
                if not (places := self._ends.get("/".join(parts[start:]))):
                    continue
                if start:  # a relative path through other folders, as `train/1.jpg` is to `test/1.jpg`, is another file
                    whole = [place for place in places if self._paths[place].count("/") < len(parts) - start]
                    places = (whole or places) if is_rooted else whole if self._own else []
                if places:
                    return len(parts) - start, places
        return 0, []

    @cached_property
    def _ends(self) -> dict[str, list[int]]:
        ends = defaultdict(list)
        for place, path in enumerate(self._paths):
            folded = _normal(path).casefold()
            for parts in (form.split("/") for form in {folded, posixpath.splitext(folded)[0]}):
                for start in range(len(parts)):
                    ends["/".join(parts[start:])].append(place)
        return ends


def _normal(path: str) -> str:
    return posixpath.normpath(tidy(path).replace("\\", "/"))


def _served(address: str) -> str:
    """The file behind a web address. Label Studio gives a file on its disk as `/data/local-files/?d=PATH`."""
    try:
        parts = urlsplit(address)
    except ValueError:
        return address
    return _UPLOADED.sub(r"\1", parse_qs(parts.query).get("d", [unquote(parts.path)])[0])
