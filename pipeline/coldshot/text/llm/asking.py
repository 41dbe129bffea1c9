"""Getting each question answered once: from the pool if it can be, else from the server, within a cap."""

import threading
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from coldshot.console import progress
from coldshot.errors import ColdshotError, some
from coldshot.hashing import hash_json
from coldshot.store.pool.replies import Replies, Reply
from coldshot.text.llm.questions import BadReplyError, Question, RefusalError, Server

if TYPE_CHECKING:
    from coldshot.text.llm.chat import Chat

# Past this many, if they are most of the replies, the rest are not worth paying for.
BAD_REPLIES_BORNE = 10


class Asker:
    """`refill` is called when the pool lacks a reply, and may add to it before anything is asked."""

    def __init__(self, replies: Replies, cap: int, concurrency: int, refill: Callable[[], None]) -> None:
        self._replies, self._cap, self._concurrency, self._refill = replies, cap, concurrency, refill
        self._chats: dict[str, Chat] = {}
        self._lock = threading.Lock()
        self._requests = self._reused = 0
        self.used: list[Reply] = []

    @property
    def work(self) -> str:
        tokens_in = sum(chat.tokens_in for chat in self._chats.values())
        tokens_out = sum(chat.tokens_out for chat in self._chats.values())
        return f"asked {self._requests}, reused {self._reused}; {tokens_in} tokens in, {tokens_out} out"

    def recall(self, topic: str, choose: Callable[[list[Reply]], Reply | None]) -> Any:
        """The content of the stored reply on a topic that `choose` takes, if any."""
        if not (reply := choose(list(self._replies.read(topic).values()))):
            self._refill()
            reply = choose(list(self._replies.read(topic).values()))
        if reply:
            self._reused += 1
            self.used.append(reply)
        return reply and reply.content

    def answer(self, server: Server, topic: str, questions: Mapping[str, Question]) -> dict[str, Any]:
        """The reply to each question, by its subject; a refused one is left out. Any other fault is raised last."""
        keys = {subject: hash_json([server, q.prompt, q.schema]) for subject, q in questions.items()}
        found = self._replies.read(topic, keys.values())
        if found.keys() < set(keys.values()):
            self._refill()
            found = self._replies.read(topic, keys.values())
        self._reused += len(found)
        if missing := {key: (subject, questions[subject]) for subject, key in keys.items() if key not in found}:
            found |= self._ask_all(server, topic, missing)
        self.used += [found[key] for key in dict.fromkeys(keys.values()) if key in found]
        return {subject: found[key].content for subject, key in keys.items() if key in found}

    def _ask_all(self, server: Server, topic: str, missing: Mapping[str, tuple[str, Question]]) -> dict[str, Reply]:
        from coldshot.text.llm.chat import Chat  # the SDK is slow to import, and wants a key

        if server.model not in self._chats:
            self._chats[server.model] = Chat(server)
        self._replies.check_writable(topic)
        good: dict[str, Reply] = {}
        bad: list[str] = []
        stops: list[str] = []
        stopping = threading.Event()

        def ask(key: str) -> None:
            subject, question = missing[key]
            with self._lock:
                if self._requests >= self._cap and not stops:
                    stops.append(f"It reached `describe.max_requests`, which is {self._cap}.")
                if stops or len(bad) > max(BAD_REPLIES_BORNE, len(good)):
                    return
                self._requests += 1
            try:
                with suppress(RefusalError):
                    self._replies.write(reply := Reply(topic, key, self._chats[server.model].ask(question, stopping)))
                    good[key] = reply
            except BadReplyError as error:
                bad.append(f"{subject}: {error}")
            except ColdshotError as error:
                stops.append(str(error))
                stopping.set()

        # On Ctrl-C, map cancels what has not been sent, and the replies under way are still saved.
        with (
            ThreadPoolExecutor(self._concurrency) as threads,
            progress(f"Asking {server.model}", len(missing)) as advance,
        ):
            try:
                for _ in threads.map(ask, missing):
                    advance(1)
            finally:
                stopping.set()
        if stops or bad:
            causes = [*stops[:1], *([f"These replies were not whole: {some(sorted(bad))}."] if bad else [])]
            raise ColdshotError(
                f"`describe` has {len(missing) - len(good)} questions left. {' '.join(causes)} "
                "The good replies are kept: run `dvc repro` again to ask the rest."
            )
        return good
