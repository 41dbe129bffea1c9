"""The Ray Data job: numbered chunks, decoded by CPU tasks, then encoded by one actor for each GPU."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from functools import partial
from typing import Any, NamedTuple

import ray
import ray.data
from ray.exceptions import RayError, RayTaskError

from coldshot.console import say
from coldshot.encoders.batches import Blocks, Skip, batched
from coldshot.encoders.cluster.feed import Feed
from coldshot.encoders.cluster.order import Order
from coldshot.encoders.cluster.session import first_line
from coldshot.encoders.cluster.workers import Encode, Parcel, Survey, prepare, survey
from coldshot.errors import ColdshotError
from coldshot.store.block import Block

# A chunk is one batch, or this many if that is more: enough to repay a task's cost, and little to lose.
LEAST_CHUNK = {"images": 16, "texts": 256}
FRUITLESS_TRIES = 3


class Crew(NamedTuple):
    """How many actors there are, what each reserves, and what a decoding task does."""

    actors: int
    actor: dict[str, Any]
    decoder: dict[str, Any]


def choose_crew(resources: Mapping[str, float]) -> Crew:
    """Without GPUs, an actor and a decoder share each core."""
    gpus, cores = int(resources.get("GPU", 0)), int(resources.get("CPU", 0))
    if not cores:
        raise ColdshotError("The Ray cluster has no CPUs to decode on. Start a node with some.")
    if gpus:
        return Crew(gpus, {"num_gpus": 1, "num_cpus": 0}, {"num_cpus": 1})
    return Crew(cores, {"num_cpus": 0.5}, {"num_cpus": 0.5})


def spread(order: Order, work: Iterator[Any], count: int, skip: Skip) -> Blocks:
    """`work` has at most `count` jobs, or pairs of a key and a text."""
    try:
        # With `max_calls`, the process ends and gives back its GPU's memory.
        task = ray.remote(max_calls=1, **choose_crew(ray.cluster_resources()).actor)(survey)
        found = ray.get(task.remote(order))
        say(f"loaded {order.checkpoint.name} for {order.kind} on a worker's device {found.device}")
        size = max(LEAST_CHUNK[order.kind], found.batch)
        chunks = -(-count // size)
        with closing(Feed(batched(work, size), chunks)) as feed:
            for parcel in _each_once(chunks, feed, order, found):
                for sha256, reason in parcel.skipped.items():
                    skip(sha256, reason)
                if parcel.blocks:
                    yield Block.join(parcel.blocks)
                if parcel.fault:
                    raise ColdshotError(parcel.fault)
    except RayError as error:
        cause = error.cause if isinstance(error, RayTaskError) else error
        raise ColdshotError(
            f"The work on Ray failed: {first_line(cause).rstrip('.')}. The finished vectors are kept. "
            "Each node needs this version of coldshot, and the model."
        ) from None
    if feed.failure:
        raise feed.failure


def _each_once(chunks: int, feed: Feed, order: Order, found: Survey) -> Iterator[Parcel]:
    """After a loss, the rest is a new job on the nodes that remain. Ray would wait for a lost GPU to come back."""
    left, fruitless = set(range(chunks)), 0
    while left:
        fruitless += 1
        try:
            for parcel in _job(sorted(left), feed, order, found):
                if parcel.number in left:
                    left.remove(parcel.number)
                    feed.counter.drop.remote(parcel.number)
                    fruitless = 0
                    yield parcel
        except RayError:
            if fruitless >= FRUITLESS_TRIES:
                raise
            say("A Ray worker failed. Its work goes to those that remain.")


def _job(numbers: Sequence[int], feed: Feed, order: Order, found: Survey) -> Iterator[Parcel]:
    crew = choose_crew(ray.cluster_resources())
    actors = min(crew.actors, len(numbers))
    say(f"encoding {order.kind} on Ray: {actors} actors, each with a {'GPU' if 'num_gpus' in crew.actor else 'core'}")
    whole: dict[str, Any] = {"batch_size": 1, "batch_format": "pyarrow"}
    decode = partial(prepare, counter=feed.counter, order=order, found=found)
    parcels = (
        ray.data.from_items([{"number": number} for number in numbers], override_num_blocks=len(numbers))
        .map_batches(decode, max_retries=FRUITLESS_TRIES, **whole | crew.decoder)
        .map_batches(
            Encode,
            fn_constructor_args=(order, found),
            compute=ray.data.ActorPoolStrategy(size=actors),
            max_restarts=0,
            **whole | crew.actor,
        )
    )
    return map(Parcel.open, parcels.iter_batches(prefetch_batches=0, **whole))
