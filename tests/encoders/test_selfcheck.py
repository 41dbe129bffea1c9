"""How `fast` chooses its arithmetic, and runs it."""

import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from PIL import Image

from coldshot import Encoder
from coldshot.config import settings
from coldshot.encoders.checkpoint import Checkpoint
from coldshot.encoders.device import has_int8
from coldshot.encoders.fast import int8, selfcheck
from coldshot.encoders.fast.vision import FastImages
from coldshot.encoders.protocol import Pace
from coldshot.encoders.streams import model_threads
from coldshot.sources.decode import decode
from coldshot.threads import in_order
from samples import encoded, half_a_jpeg, picture, write_images

needs_int8 = pytest.mark.skipif(not has_int8(torch.device("cpu")), reason="int8 needs a CPU with AVX2")


@pytest.fixture
def load(tiny_model, capsys):
    """Loads a fast image tower, and gives what it said."""
    checkpoint = Checkpoint.resolve(str(tiny_model("clip", width=256)))
    capsys.readouterr()
    return lambda: selfcheck.load_tower("images", checkpoint, "fast", "cpu") and capsys.readouterr().err


@needs_int8
def test_the_check_runs_once_and_again_if_its_file_is_damaged(load):
    assert "finding" in (first := load())
    assert "4 of 4 layers in int8" in first
    assert load() == first.splitlines(keepends=True)[-1]
    [file] = (settings.cache_dir() / "plans").iterdir()
    whole = file.read_bytes()
    for damaged in (whole[:-9] + bytes([whole[-9] ^ 1]) + whole[-8:], whole[:1000], b""):
        file.unlink()
        file.write_bytes(damaged)
        assert load() == first


@needs_int8
def test_weights_are_rounded_only_once_there_is_enough_work_and_then_serve_any(tiny_model, capsys):
    def said(encoder, count):
        encoder.embed_texts([f"thing {number}" for number in range(count)])
        return capsys.readouterr().err

    first, second = (Encoder(tiny_model("clip", width=256), pool=False) for _ in range(2))
    assert "loaded" in (small := said(first, 200))
    assert ("int8" in small, "int8" in said(first, 200), "loaded" in said(first, 400)) == (False, True, False)
    assert "int8" in (later := said(second, 1))
    assert "finding" not in later


@needs_int8
@pytest.mark.parametrize(
    "fault", [lambda products: products * 1.5, lambda products: products * np.nan, lambda _: 1 / 0]
)
def test_a_cpu_whose_int8_is_wrong_gets_floats(load, monkeypatch, fault):
    multiply = int8._Linear.__call__
    monkeypatch.setattr(int8._Linear, "__call__", lambda self, packed: fault(multiply(self, packed)))
    said = load().splitlines()[-1]
    assert "int8" not in said
    assert "transformers" not in said


def test_a_checkpoint_that_the_towers_get_wrong_goes_to_transformers(load, monkeypatch):
    encode = FastImages.encode
    monkeypatch.setattr(FastImages, "encode", lambda self, inputs: encode(self, inputs) * 1.02)
    assert "by transformers" in load()


@pytest.mark.parametrize("lack", [torch.OutOfMemoryError(), RuntimeError("MPS backend out of memory")])
def test_a_lack_of_memory_is_not_remembered(load, monkeypatch, lack):
    def starved(*_):
        raise lack

    with monkeypatch.context() as patch:
        patch.setattr(FastImages, "encode", starved)
        assert "by transformers" in load()
    assert "by transformers" not in load()


def test_a_later_run_needs_no_transformers_dvc_zarr_or_compiler(load, tiny_model, tmp_path, monkeypatch):
    load()
    monkeypatch.setenv("PATH", "")
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    script = "import coldshot, sys; coldshot.Encoder(sys.argv[1], device='cpu').embed_images(sys.argv[2:])"
    script += "; print(*sys.modules)"
    command = [sys.executable, "-c", script, tiny_model("clip", width=256), *write_images(tmp_path, "a.png")]
    assert not {"transformers", "dvc", "zarr"} & set(subprocess.check_output(command, text=True).split())


def test_many_cores_give_the_same_rows_and_leave_torchs_threads_alone(tiny_model, tmp_path, monkeypatch):
    paths, found = write_images(tmp_path, *(f"{n}.png" for n in range(30))), []
    threads, count = threading.active_count(), torch.get_num_threads()
    monkeypatch.setenv("COLDSHOT_BATCH_SIZE", "2")
    torch.set_num_threads(3)
    for cores in ("1", "8"):
        monkeypatch.setenv("COLDSHOT_CORES", cores)
        found.append(Encoder(tiny_model("siglip", width=256), pool=tmp_path / cores).embed_images(paths))
    with ThreadPoolExecutor(1) as later:
        assert (torch.get_num_threads(), later.submit(torch.get_num_threads).result()) == (3, 3)
    torch.set_num_threads(count)
    np.testing.assert_array_equal(*found)
    assert threading.active_count() <= threads + 1  # tqdm's monitor


def test_work_under_way_is_delivered_before_its_source_fails():
    def numbers():
        yield from range(5)
        raise OSError("gone")

    found = []
    with ThreadPoolExecutor(3) as workers, pytest.raises(OSError, match="gone"):
        found.extend(in_order(workers, str, numbers(), ahead=4))
    assert found == [*"01234"]


@pytest.mark.parametrize("mode", ["RGB", "L", "CMYK"])
def test_only_a_large_jpeg_is_decoded_smaller_and_it_is_still_upright(mode, tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    picture(0, (900, 410)).convert(mode).save(tmp_path / "a.jpg", exif=exif)
    data = (tmp_path / "a.jpg").read_bytes()
    assert [decode(data, side).size for side in (None, 400, 100)] == [(410, 900), (410, 900), (103, 225)]
    assert decode(encoded(picture(0, (900, 410))), 100).size == (900, 410)
    with pytest.raises(Exception, match="does not decode"):
        decode(half_a_jpeg(), 1)


def test_a_thread_that_began_while_a_tower_ran_does_not_pass_its_count_on():
    def default():
        with ThreadPoolExecutor(1) as new:
            return new.submit(torch.get_num_threads).result()

    def run(count, meanwhile=int):
        with model_threads(Pace(0, streams=1, threads=count)) as threads:
            threads.submit(int).result()
            meanwhile()

    before = default()
    with ThreadPoolExecutor(1) as caller:
        run(before + 1, lambda: caller.submit(torch.get_num_threads).result())
        caller.submit(run, 1).result()
    assert default() == before
