"""Choosing how a tower runs. `fast` takes the quickest plan that agrees with fp32, and remembers it."""

from dataclasses import replace
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from coldshot.config import settings
from coldshot.console import say
from coldshot.encoders.backends.tokens import Tokens
from coldshot.encoders.checkpoint import Checkpoint
from coldshot.encoders.device import choose_device, describe, has_int8, is_out_of_memory, sums_pairs_in_16_bits
from coldshot.encoders.fast.plans import Plan, quicker_plans
from coldshot.encoders.fast.probes import CHECKS, GUIDES
from coldshot.encoders.fast.verdicts import Verdict
from coldshot.encoders.protocol import Kind, Pace
from coldshot.encoders.streams import model_threads
from coldshot.errors import ColdshotError

# Stricter than the tier's promise (0.9995, 0.998 and 1%), since a large set holds worse cases than these probes.
MEAN_COSINE, LEAST_COSINE, MOST_STRETCH = 0.9997, 0.9985, 0.009
CPU = torch.device("cpu")


def load_tower(kind: Kind, checkpoint: Checkpoint, precision: str, asked_device: str | None, int8: bool = True) -> Any:
    """An `ImageTower` or a `TextTower`. Without `int8` no weights are rounded, but those of an earlier run are used."""
    device = choose_device(asked_device)
    try:
        plan, tower = (Plan(), None) if precision == "exact" else _quickest(kind, checkpoint, device, int8)
        tower = tower or plan.build(kind, checkpoint, device)
    except Exception as error:
        if not is_out_of_memory(error):
            raise
        raise ColdshotError(
            f"The model {checkpoint.name} does not fit in the free memory of {describe(device)}. "
            "Free some, or choose another device with COLDSHOT_DEVICE."
        ) from None
    say(f"loaded {checkpoint.name} for {kind} on device {describe(device)}, {plan}")
    return tower


def holds(vectors: NDArray[np.float32], expected: NDArray[np.float32]) -> bool:
    """Images' vectors and their detail must each hold."""
    norms, expected_norms = np.linalg.norm(vectors, axis=-1), np.linalg.norm(expected, axis=-1)
    with np.errstate(all="ignore"):  # NaN fails each test
        cosines, stretch = (vectors * expected).sum(axis=-1) / norms / expected_norms, abs(norms / expected_norms - 1)
    return bool(
        cosines.mean(axis=0).min() >= MEAN_COSINE and cosines.min() >= LEAST_COSINE and stretch.max() <= MOST_STRETCH
    )


def _quickest(kind: Kind, checkpoint: Checkpoint, device: torch.device, int8: bool) -> tuple[Plan, Any]:
    """As `_check`, unless an earlier one is on record. A whole check serves a small job too."""
    for tries_int8 in (True,) if int8 or not has_int8(device) else (True, False):
        if plan := (verdict := Verdict(kind, checkpoint, device, tries_int8)).read():
            return plan, None
    return _check(kind, checkpoint, device, verdict)


def _check(kind: Kind, checkpoint: Checkpoint, device: torch.device, verdict: Verdict) -> tuple[Plan, Any]:
    """The plan and, if that is built already, its tower. fp32 runs on the CPU, so that it takes no room on a card."""
    reference = Plan().build(kind, checkpoint, CPU)
    chosen = Plan(), (reference if device == CPU else None)
    say(f"finding the quickest sound way to encode {kind}, once for this model and machine")
    try:
        expected = _probe(reference)
    except Exception:  # the model fails by itself, and the first real input will say how
        return chosen
    tokens = getattr(reference, "tokens", None)
    rounded: dict[str, Tensor] = {}
    settled = True
    for plan in (plan for plan in quicker_plans(reference, device) if verdict.tries_int8 or not plan.int8_layers):
        tower = None  # the last plan's gives back its memory first
        try:
            if plan.int8_layers:
                rounded = rounded or _round(plan, kind, checkpoint, tokens)
                plan = replace(plan, rounded=rounded)
            tower = plan.build(kind, checkpoint, device, tokens)
            if holds(_probe(tower), expected):
                chosen = plan, tower
                break
        except Exception as error:  # a build of torch without the operator, weights under other names, and the like
            say(f"{plan} does not run here: {error!r}")
            settled &= not (is_out_of_memory(error) or isinstance(error, OSError))  # these may pass
    if settled:
        verdict.write(chosen[0])
    return chosen


def _probe(tower: Any) -> NDArray[np.float32]:
    inputs, size = CHECKS.inputs(tower), tower.pace.batch
    batches = [inputs[at : at + size] for at in range(0, len(inputs), size)]
    with model_threads(tower.pace) as threads:
        return np.concatenate(list(threads.map(tower.encode, batches)))


def _round(plan: Plan, kind: Kind, checkpoint: Checkpoint, tokens: Tokens | None) -> dict[str, Tensor]:
    """Run the guides in fp32, as one batch, and round each weight as its inputs go by."""
    from coldshot.encoders.fast.rounding import round_weights  # Numba is slow to import

    rounded = {}

    def watch(name: str, weight: Tensor, inputs: Tensor) -> None:
        parts = round_weights(weight, inputs, sums_pairs_in_16_bits(CPU))
        rounded.update({f"{name}.{field}": part for field, part in parts._asdict().items()})

    tower = replace(plan, dtype="float32", int8_layers=0).build(kind, checkpoint, CPU, tokens, watch)
    with model_threads(Pace(0, streams=1, threads=settings.cores())) as thread:
        thread.submit(tower.encode, GUIDES.inputs(tower)).result()
    return rounded
