"""The Ray Data job: numbered chunks, decoded by CPU tasks, then encoded by one actor for each GPU."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from functools import partial
from typing import Any, NamedTuple

import ray
import ray.data
from ray.exceptions import RayError, RayTaskError

from coldshot.console import say
from coldshot.encoders.batches import Blocks
from coldshot.encoders.preparing import Report
from coldshot.encoders.ray.chunks import Chunks
from coldshot.encoders.ray.feed import Feed
from coldshot.encoders.ray.order import Order
from coldshot.encoders.ray.session import first_line, ray_session
from coldshot.encoders.ray.workers import Encode, Parcel, Survey, prepare, survey
from coldshot.errors import ColdshotError
from coldshot.store.block import Block

# A chunk is one batch, or this many if that is more: enough to repay a task's cost, and little to lose.
LEAST_CHUNK = {"images": 16, "texts": 256}
FRUITLESS_TRIES = 3


class Crew(NamedTuple):
    """How many actors there are, what each reserves, what a decoding task does, and the chunks that keep all busy."""

    actors: int
    actor: dict[str, Any]
    decoder: dict[str, Any]
    window: int


def choose_crew(resources: Mapping[str, float]) -> Crew:
    """Without GPUs, an actor and a decoder share each core."""
    gpus, cores = int(resources.get("GPU", 0)), int(resources.get("CPU", 0))
    if not cores:
        raise ColdshotError("The Ray cluster has no CPUs to decode on. Start a node with some.")
    if gpus:
        return Crew(gpus, {"num_gpus": 1, "num_cpus": 0}, {"num_cpus": 1}, cores + 4 * gpus)
    return Crew(cores, {"num_cpus": 0.5}, {"num_cpus": 0.5}, 5 * cores)


def spread(address: str, order: Order, work: Iterator[Any], count: int, report: Report) -> Blocks:
    """`work` has at most `count` jobs, or pairs of a key and a text."""
    chunks = Chunks(work, count)
    while chunks.left:
        yield from _round(address, order, chunks, report)


def _round(address: str, order: Order, chunks: Chunks, report: Report) -> Blocks:
    """As many chunks as are expected.

    After a loss, the rest is a new Ray job on the nodes that remain. Ray would wait for a lost GPU to come back,
    and only the end of a job surely frees the GPUs of its other actors.
    """
    feed, fruitless = None, 0
    with ExitStack() as stack:
        while not feed or feed.left:
            fruitless += 1
            try:
                with ray_session(address):
                    crew = choose_crew(ray.cluster_resources())
                    if not feed:
                        found = _survey(order, crew)
                        size = max(LEAST_CHUNK[order.kind], found.batch)
                        feed = stack.enter_context(closing(Feed(chunks.of(size), chunks.expected(size), crew.window)))
                    with feed.serving() as counter:
                        for parcel in _job(sorted(feed.left), counter, order, found, crew):
                            if parcel.number in feed.left:
                                feed.done(parcel.number)
                                fruitless = 0
                                yield from _deliver(parcel, report)
            except RayError as error:
                cause = error.cause if isinstance(error, RayTaskError) else error
                if isinstance(cause, ColdshotError):
                    raise cause from None
                if fruitless >= FRUITLESS_TRIES:
                    raise ColdshotError(
                        f"The work on Ray failed: {first_line(cause).rstrip('.')}. The finished vectors are kept. "
                        "Each node needs this version of coldshot, and the model."
                    ) from None
                say("A Ray worker failed. Its work goes to those that remain.")
    if feed.failure:
        raise feed.failure


def _survey(order: Order, crew: Crew) -> Survey:
    # With `max_calls`, the process ends and gives back its GPU's memory.
    found: Survey = ray.get(ray.remote(max_calls=1, **crew.actor)(survey).remote(order))
    say(f"loaded {order.checkpoint.name} for {order.kind} on a worker's device {found.device}")
    return found


def _deliver(parcel: Parcel, report: Report) -> Iterator[Block]:
    for finding in parcel.findings:
        report(finding)
    if parcel.blocks:
        yield Block.join(parcel.blocks)
    if parcel.fault:
        raise ColdshotError(parcel.fault)


def _job(numbers: Sequence[int], counter: Any, order: Order, found: Survey, crew: Crew) -> Iterator[Parcel]:
    actors = min(crew.actors, len(numbers))
    say(f"encoding {order.kind} on Ray. Actors: {actors}, each with a {'GPU' if 'num_gpus' in crew.actor else 'core'}")
    whole: dict[str, Any] = {"batch_size": 1, "batch_format": "pyarrow"}
    decode = partial(prepare, counter=counter, order=order, found=found)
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
