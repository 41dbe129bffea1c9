"""A language model's replies in the pool: one small file each, written the moment that it arrives."""

import json
import re
from collections.abc import Iterable
from typing import Any, NamedTuple

from coldshot.console import say
from coldshot.hashing import hash_bytes
from coldshot.store.pool import Pool
from coldshot.store.segment import POOL_VERSION

NAME = re.compile(r"(?P<key>[0-9a-f]{64})-(?P<checksum>[0-9a-f]{16})\.json$")


class Reply(NamedTuple):
    """`topic` hashes what a group of questions has in common, and `key` one question."""

    topic: str
    key: str
    content: Any


class Replies:
    def __init__(self, pool: Pool) -> None:
        self._pool = pool

    def read(self, topic: str, keys: Iterable[str] | None = None) -> dict[str, Reply]:
        """The wanted replies that the pool has, or all on the topic. Of two to one question, always the same one."""
        wanted = None if keys is None else set(keys)
        named = {path: match for path in self._pool.listing(self._folder(topic)) if (match := NAME.search(path))}
        paths = sorted(p for p, match in named.items() if wanted is None or match["key"] in wanted)
        found: dict[str, Reply] = {}
        for path, data in sorted(self._pool.fetch(paths).items()):
            if hash_bytes(data).startswith(named[path]["checksum"]):
                found.setdefault(named[path]["key"], Reply(topic, named[path]["key"], json.loads(data)))
            else:
                say(f"The pool's reply {path} fails its checksum, and is not used.")
        return found

    def write(self, reply: Reply) -> None:
        data = json.dumps(reply.content).encode()
        self._pool.put(self._folder(reply.topic), f"{reply.key}-{hash_bytes(data)[:16]}.json", data)

    def check_writable(self, topic: str) -> None:
        """Before a request is paid for."""
        self._pool.put(self._folder(topic), "writable", b"")

    def _folder(self, topic: str) -> str:
        return f"v{POOL_VERSION}/replies/{topic}"
