"""What runs on the cluster: tasks that decode, and actors that hold a tower. Both use the one-process code."""

import os
import pickle
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from itertools import starmap
from typing import Any, NamedTuple

import pyarrow as pa
import ray

from coldshot.encoders.batches import running, text_items
from coldshot.encoders.preparing import Finding, Preparer, reported
from coldshot.encoders.ray.feed import take
from coldshot.encoders.ray.order import Order
from coldshot.errors import ColdshotError
from coldshot.sources.jobs import at_hand
from coldshot.store.block import Block


class Survey(NamedTuple):
    """What the driver and the decoders must know of a loaded tower."""

    tower: str
    device: str
    batch: int
    preparer: bytes  # pickled, so that the driver need not import torch


@dataclass
class Parcel:
    """One chunk on its way. A fault that a user can mend travels in it, since Ray would wrap it in tracebacks."""

    number: int
    work: list[Any] = field(default_factory=list)
    blocks: list[Block] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    fault: str | None = None

    @classmethod
    def open(cls, table: pa.Table) -> Parcel:
        parcel: Parcel = pickle.loads(table["parcel"][0].as_buffer())
        return parcel

    def sealed(self) -> pa.Table:
        return pa.table({"parcel": pa.array([pickle.dumps(self, protocol=5)], pa.large_binary())})

    @contextmanager
    def noting_faults(self) -> Iterator[None]:
        try:
            yield
        except ColdshotError as error:
            self.fault = str(error)


def survey(order: Order) -> Survey:
    """Load the tower once, which also downloads and checks the model before all the actors want it."""
    from coldshot.encoders.device import choose_device, describe

    tower = _load(order)
    preparer = Preparer(tower.prepare, tower.least_side) if order.kind == "images" else None
    return Survey(type(tower).__name__, describe(choose_device(_device())), tower.pace.batch, pickle.dumps(preparer))


def prepare(numbers: pa.Table, counter: Any, order: Order, found: Survey) -> pa.Table:
    parcel = Parcel(numbers["number"][0].as_py())
    with parcel.noting_faults():
        order.check()
        work = take(counter, parcel.number)
        if preparer := pickle.loads(found.preparer):
            work = list(reported(starmap(preparer, at_hand(work, OSError)), parcel.findings.append))
        parcel.work = work
    return parcel.sealed()


class Encode:
    """The tower is loaded for the first chunk, and its threads last as long as the actor."""

    def __init__(self, order: Order, found: Survey) -> None:
        self._order, self._found, self._lasting = order, found, ExitStack()

    def __call__(self, table: pa.Table) -> pa.Table:
        parcel = Parcel.open(table)
        work, parcel.work = parcel.work, []
        with parcel.noting_faults():
            if work:
                tower, encode = self._loaded
                parcel.blocks.extend(encode(text_items(tower, dict(work)) if self._order.kind == "texts" else work))
        return parcel.sealed()

    @cached_property
    def _loaded(self) -> tuple[Any, Any]:
        tower = _load(self._order)
        if self._order.kind == "images" and type(tower).__name__ != self._found.tower:
            raise ColdshotError("The Ray nodes run this model in ways that need other inputs. Use `exact`.")
        return tower, self._lasting.enter_context(running(tower))


def _load(order: Order) -> Any:
    from coldshot.encoders.fast.selfcheck import load_tower  # the driver and the decoders need no torch

    order.check()
    os.environ |= {"COLDSHOT_CORES": "1", "COLDSHOT_BATCH_SIZE": str(order.batch_size or "")}
    return load_tower(order.kind, order.checkpoint, order.precision, _device())


def _device() -> str | None:
    """Ray shows a worker only the GPU that it has reserved."""
    return None if ray.get_gpu_ids() else "cpu"
