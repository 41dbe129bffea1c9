"""The code for GPUs, without one. `make gpu-check` runs it on a real card."""

from contextlib import nullcontext
from dataclasses import replace
from types import SimpleNamespace

import pytest
import torch
from torch._subclasses.fake_tensor import FakeTensor, FakeTensorMode

from coldshot.config.views import View
from coldshot.encoders import device
from coldshot.encoders.checkpoint import Checkpoint
from coldshot.encoders.fast import selfcheck, vision
from coldshot.encoders.fast.plans import Plan, quicker_plans
from coldshot.encoders.fast.weights import Weights
from coldshot.errors import ColdshotError
from samples import picture

CPU, CUDA = torch.device("cpu"), torch.device("cuda:0")


@pytest.fixture
def streams(monkeypatch):
    """Stands in for the driver, with 8 GB free. Gives the streams that were made."""
    made = []
    monkeypatch.setattr(torch.cuda, "Stream", lambda _: made.append(SimpleNamespace(wait_stream=id)) or made[-1])
    monkeypatch.setattr(torch.cuda, "default_stream", id)
    monkeypatch.setattr(torch.cuda, "stream", nullcontext)
    monkeypatch.setattr(torch.accelerator, "get_memory_info", lambda _: (8 * 10**9, 8 * 10**9))
    return made


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32"])
@pytest.mark.parametrize(("family", "kind"), [(f, k) for f in ("clip", "siglip") for k in ("images", "texts")])
def test_fake_tensors_find_no_wrong_device_or_dtype(tiny_model, streams, monkeypatch, family, kind, dtype):
    checkpoint = Checkpoint.resolve(str(tiny_model(family)))
    reference, weights = Plan().build(kind, checkpoint, CPU), Weights.open(checkpoint.folder(), CUDA)
    plan = replace(next(quicker_plans(reference, CPU)), dtype=dtype)
    monkeypatch.setattr(Weights, "open", lambda *_: weights)
    monkeypatch.setattr(FakeTensor, "numpy", lambda tensor: tensor, raising=False)
    monkeypatch.setattr(
        vision, "upload", lambda found, to: torch.empty(len(found), *found[0].shape, dtype=torch.uint8, device=to)
    )
    with FakeTensorMode(allow_non_fake_inputs=True):
        tower = plan.build(kind, checkpoint, CUDA, getattr(reference, "tokens", None))
        inputs = tower.prepare(picture(0), [*View], "") if kind == "images" else tower.tokens.split(["a", "a b"])[0]
        first, second = tower.encode(inputs), tower.encode(inputs[:1])
    assert (len(first), len(second), first.dtype, first.device) == (len(inputs), 1, torch.float32, CPU)
    assert len(streams) == 1


def test_a_batch_follows_the_model_and_the_free_memory(streams, monkeypatch):
    base, huge = 196 * 768, 257 * 1664
    assert [device.choose_pace(CUDA, 1, values).batch for values in (base, huge)] == [265, 93]
    monkeypatch.setattr(torch.accelerator, "get_memory_info", lambda _: (10**9, 8 * 10**9))
    assert device.choose_pace(CUDA, 1, base).batch == 33


@pytest.mark.parametrize(("cuda", "mps", "chosen"), [(True, True, "cuda"), (False, True, "mps"), (False, False, "cpu")])
def test_a_gpu_is_taken_if_it_runs_a_kernel(monkeypatch, capsys, cuda, mps, chosen):
    def too_old(*_, **__):
        raise RuntimeError("CUDA error: no kernel image is available\nand more")

    ones = torch.ones
    monkeypatch.setattr(torch.cuda, "is_available", lambda: cuda)
    monkeypatch.setattr(torch.mps, "is_available", lambda: mps)
    monkeypatch.setattr(torch, "ones", lambda size, device: ones(size))
    assert device.choose_device(None).type == chosen
    monkeypatch.setattr(torch.Tensor, "add_", too_old)
    assert device.choose_device(None) == CPU
    assert "no kernel image is available). The CPU takes its place." in capsys.readouterr().err


def test_a_model_that_does_not_fit_says_so(tiny_model, monkeypatch):
    def full(*_):
        raise RuntimeError("MPS backend out of memory (MPS allocated: 9 GB)")

    monkeypatch.setattr(Plan, "build", full)
    with pytest.raises(ColdshotError, match="does not fit in the free memory"):
        selfcheck.load_tower("images", Checkpoint.resolve(str(tiny_model("clip"))), "exact", "cpu")
