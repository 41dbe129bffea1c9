"""A language model's replies in the pool: one small file each, written the moment that it arrives."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from coldshot.console import say
from coldshot.errors import ColdshotError
from coldshot.hashing import hash_bytes
from coldshot.store.pool.pool import Pool

FOLDER = "v1/replies"
NAME = re.compile(r"(?P<key>[0-9a-f]{64})-(?P<checksum>[0-9a-f]{16})\.json$")


class Reply(NamedTuple):
    """`topic` hashes what a group of questions has in common, and `key` one question."""

    topic: str
    key: str
    content: Any


class Replies:
    def __init__(self, pool: Pool) -> None:
        self._pool, self._files = pool, pool.files

    def read(self, topic: str, keys: Iterable[str] | None = None) -> dict[str, Reply]:
        """The wanted replies that the pool has, or all on the topic. Of two to one question, always the same one."""
        wanted = None if keys is None else set(keys)
        found: dict[str, Reply] = {}
        for key, data in self.sound(self._files.listing(f"{FOLDER}/{topic}"), wanted):
            found.setdefault(key, Reply(topic, key, json.loads(data)))
        return found

    def sound(self, paths: Iterable[str], wanted: set[str] | None = None) -> Iterator[tuple[str, bytes]]:
        """The key and the bytes of each reply among these files. A damaged one is named and removed."""
        named = {p: match for p in paths if (match := NAME.search(p)) and (wanted is None or match["key"] in wanted)}
        for path, data in sorted(self._files.fetch([*named]).items()):
            if hash_bytes(data).startswith(named[path]["checksum"]):
                yield named[path]["key"], data
            else:
                self._pool.damaged.append(path)
                say(f"The pool's reply {path} fails its checksum, and is not used.")
                with suppress(ColdshotError):
                    self._files.remove(path)

    def write(self, reply: Reply) -> None:
        data = json.dumps(reply.content).encode()
        self._files.put(f"{FOLDER}/{reply.topic}/{reply.key}-{hash_bytes(data)[:16]}.json", data)

    def check_writable(self, topic: str) -> None:
        """Before a request is paid for."""
        self._files.put(f"{FOLDER}/{topic}/writable", b"")
