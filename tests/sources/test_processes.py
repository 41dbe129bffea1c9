"""Decoding in other processes, and reading from a slow disk."""

import os
import signal
import subprocess
import sys
import threading
import time

import numpy as np
import pytest

from coldshot import Encoder
from coldshot.errors import ColdshotError
from coldshot.hashing import hash_bytes
from coldshot.sources import processes
from coldshot.sources.decode import decode
from coldshot.sources.jobs import Job, LocalFiles
from coldshot.threads import side_by_side
from samples import encoded, half_a_jpeg, picture, write_images

# It has no guard on `__main__`, as the README's has none.
SCRIPT = """
import sys, numpy, coldshot
from coldshot.encoders.fast import vision
from coldshot.sources import mapping, processes
print("started")
pace, start = vision.choose_pace, processes.on_processes
vision.choose_pace = lambda *given: pace(*given)._replace(on_card=True)
processes.on_processes = lambda *given: print("on processes") or start(*given)
mapping.LEAST_FILES, mapping.LEAST_WORKERS, processes.CHUNK = 1, 1, 3
model, out, *paths = sys.argv[1:]
encoder = coldshot.Encoder(model)
try:
    encoder.embed_images(paths)
except coldshot.ColdshotError as error:
    print(error)
numpy.save(out, encoder.embed_images(paths[:-1]))
"""


def test_processes_give_the_same_vectors_and_name_a_bad_file(tiny_model, tmp_path):
    paths, model = write_images(tmp_path, *(f"{n}.png" for n in range(10))), tiny_model("clip")
    (tmp_path / "bad.jpg").write_bytes(half_a_jpeg())
    (tmp_path / "script.py").write_text(SCRIPT)
    command = [sys.executable, tmp_path / "script.py", model, tmp_path / "out.npy", *paths, tmp_path / "bad.jpg"]
    started, how, fault = subprocess.check_output(command, text=True).splitlines()
    assert (started, how) == ("started", "on processes")
    assert "bad.jpg: does not decode" in fault
    np.testing.assert_allclose(np.load(tmp_path / "out.npy"), Encoder(model, pool=False).embed_images(paths), atol=1e-6)


def test_a_large_picture_comes_back_to_be_decoded_and_a_changed_file_is_left_out(tmp_path, monkeypatch):
    monkeypatch.setattr(processes, "PIXELS_IN_FLIGHT", 2 * 100 * 100)
    small, large, changed = (encoded(picture(seed, (side, side))) for seed, side in enumerate((50, 200, 50)))
    (tmp_path / "small").write_bytes(small)
    jobs = [Job(hash_bytes(large), large), *(Job(hash_bytes(data), tmp_path / "small") for data in (changed, small))]
    here = os.getpid()
    found = processes.on_processes(lambda _, data, __: (decode(data).width, os.getpid() == here), iter(jobs), 2)
    assert list(found) == [(200, True), (50, False)]


def test_a_worker_that_is_killed_is_an_error():
    with pytest.raises(ColdshotError, match="was killed"):
        list(processes.on_processes(lambda *_: os.kill(os.getpid(), signal.SIGKILL), iter([Job("", b"")]), 1))


def test_slow_files_are_read_side_by_side_and_in_order():
    together = threading.Barrier(8, timeout=60)

    def read(number):
        together.wait() if number else time.sleep(0.01)
        return number

    assert list(side_by_side(read, range(17))) == list(range(17))


def test_a_file_that_cannot_be_read_gives_its_cause(tmp_path):
    with pytest.raises(FileNotFoundError):
        list(LocalFiles({"": tmp_path / "gone"}))
