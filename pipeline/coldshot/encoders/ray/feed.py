"""Numbered chunks of work, which the driver reads only a little ahead of the results. Ray Data takes no generator."""

import asyncio
import pickle
import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import ray
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

MOST_BYTES = 2**31


class _Counter:
    """An actor. It keeps each chunk until its vectors are in, since Ray may run a task twice."""

    def __init__(self) -> None:
        self._chunks: dict[int, Any] = {}
        self._given: dict[int, asyncio.Event] = defaultdict(asyncio.Event)

    async def give(self, number: int, chunk: Any) -> None:
        self._chunks[number] = chunk
        self._given[number].set()

    async def take(self, number: int) -> Any:
        await self._given[number].wait()
        return self._chunks.get(number)

    async def drop(self, number: int) -> None:
        self._chunks.pop(number, None)


class Feed:
    """At most `window` chunks are out. `failure` is what stopped the reading, if anything; later chunks are empty."""

    def __init__(self, chunks: Iterator[list[Any]], count: int, window: int) -> None:
        self.left = set(range(count))
        self.failure: Exception | None = None
        self._out: dict[int, bytes] = {}
        self._counter: Any = None
        self._window, self._closed, self._changed = window, False, threading.Condition()
        threading.Thread(target=self._fill, args=(chunks, count), daemon=True).start()

    @contextmanager
    def serving(self) -> Iterator[Any]:
        """Yield the actor that hands out chunks in this session of Ray. Outside one, a call would start Ray."""
        here = NodeAffinitySchedulingStrategy(ray.get_runtime_context().get_node_id(), soft=False)
        try:
            with self._changed:
                self._counter = ray.remote(_Counter).options(num_cpus=0, scheduling_strategy=here).remote()
                for number in self._out:
                    self._give(number)
            yield self._counter
        finally:
            with self._changed:
                self._counter = None

    def done(self, number: int) -> None:
        with self._changed:
            self._counter.drop.remote(number)
            self.left.remove(number)
            del self._out[number]
            self._changed.notify()

    def close(self) -> None:
        """A read under way is not waited for."""
        with self._changed:
            self._closed = True
            self._changed.notify()

    def _fill(self, chunks: Iterator[list[Any]], count: int) -> None:
        for number in range(count):
            try:
                chunk = pickle.dumps([] if self.failure else next(chunks, []))
            except Exception as error:
                self.failure, chunk = error, pickle.dumps([])
            with self._changed:
                self._changed.wait_for(lambda: self._closed or self._has_room())
                if self._closed:
                    return
                self._out[number] = chunk
                if self._counter:
                    self._give(number)

    def _give(self, number: int) -> None:
        try:
            self._counter.give.remote(number, [ray.put(self._out[number])])  # in a list, it stays a reference
        except Exception:  # Ray's store is full, and the workers would wait for ever
            ray.kill(self._counter)

    def _has_room(self) -> bool:
        return len(self._out) < self._window and sum(map(len, self._out.values())) < MOST_BYTES


def take(counter: Any, number: int) -> list[Any]:
    held = ray.get(counter.take.remote(number))
    return pickle.loads(ray.get(held[0])) if held else []
