"""Numbered chunks of work, which the driver reads only a little ahead of the workers. Ray Data takes no generator."""

import asyncio
import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import ray
from ray.exceptions import RayError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

AHEAD = 4


class _Counter:
    """An actor. It keeps each chunk until its vectors are in, so that a lost worker's task can be done again."""

    def __init__(self) -> None:
        self._chunks: dict[int, Any] = {}
        self._given: dict[int, asyncio.Event] = defaultdict(asyncio.Event)
        self._asked, self._demand = 0, asyncio.Condition()

    async def give(self, number: int, chunk: Any) -> None:
        self._chunks[number] = chunk
        self._given[number].set()
        async with self._demand:
            await self._demand.wait_for(lambda: number < self._asked + AHEAD)

    async def take(self, number: int) -> Any:
        async with self._demand:
            self._asked = max(self._asked, number)
            self._demand.notify_all()
        await self._given[number].wait()
        return self._chunks.get(number)

    async def drop(self, number: int) -> None:
        self._chunks.pop(number, None)


class Feed:
    """`failure` is what stopped the reading, if anything did. The later chunks are then empty."""

    def __init__(self, chunks: Iterator[list[Any]], count: int) -> None:
        here = NodeAffinitySchedulingStrategy(ray.get_runtime_context().get_node_id(), soft=False)
        self.counter: Any = ray.remote(_Counter).options(num_cpus=0, scheduling_strategy=here).remote()
        self.failure: Exception | None = None
        self._stopped, self._giving = False, threading.Lock()
        threading.Thread(target=self._fill, args=(chunks, count), daemon=True).start()

    def close(self) -> None:
        """Before Ray shuts down, since a later call would start it again. A read under way is not waited for."""
        self._stopped = True
        ray.kill(self.counter)
        with self._giving:
            pass

    def _fill(self, chunks: Iterator[list[Any]], count: int) -> None:
        for number in range(count):
            try:
                chunk = [] if self.failure else next(chunks, [])
            except Exception as error:
                self.failure, chunk = error, []
            with self._giving:
                if self._stopped:
                    return
                try:
                    ray.get(self.counter.give.remote(number, [ray.put(chunk)]))  # in a list, it stays a reference
                except Exception:
                    with suppress(RayError):
                        ray.kill(self.counter)  # or the workers would wait for ever
                    return


def take(counter: Any, number: int) -> list[Any]:
    held = ray.get(counter.take.remote(number))
    return ray.get(held[0]) if held else []
