"""Real Ray on loopback. The cluster's nodes each claim a GPU, so the work is laid out as for GPUs and runs on CPUs."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import fsspec
import numpy as np
import psutil
import pytest

from benchmarks.ray_cluster import family, free_port, kill_all, private_ray, two_nodes
from coldshot import Encoder
from coldshot.store.outputs.vectors import VectorStore
from manual import commands, follow
from samples import CHECKOUT, half_a_jpeg, write_images

# Once some vectors are in, and before image 160 is read, it kills a node or, without one, the reading fails.
INTERRUPTED = """
import contextlib, pathlib, sys, threading, numpy, psutil
from benchmarks.ray_cluster import family, kill_all
from coldshot.encoders import pooled
from coldshot.errors import plain_errors
from coldshot.hashing import hash_file
from coldshot.encoders.stores import Checkpoint, stage_model
model, folder, nodes = Checkpoint.resolve(sys.argv[1]), pathlib.Path(sys.argv[2]), sys.argv[3:]
files, begun = {hash_file(file): file for file in sorted(folder.glob("*.*"))}, threading.Event()
pooled.progress = lambda *_: contextlib.nullcontext(lambda size: begun.set())
def read(wanted):
    print("sent", len(wanted))
    for number, sha256 in enumerate(wanted):
        if number == 160:
            assert begun.wait(600)
            if not nodes:
                raise OSError("the disk went away")
            kill_all(family(psutil.Process(int(nodes[0]))))
        yield sha256, files[sha256].read_bytes()
with plain_errors():
    done = stage_model(model, "fast", folder / "store").images(files, ["raw", "flipped"], read)
numpy.save(folder / "vectors.npy", done.block.vectors)
print(done.work, "skipped", len(done.skipped), "torch" in sys.modules)
"""
# Only this process can read the last five images, by the paths that it gives them.
PARTLY_PRIVATE = """
import os, pathlib, sys, numpy
from coldshot.encoders.stores import Checkpoint, stage_model
from coldshot.sources.pictures import Pictures
folder = pathlib.Path(sys.argv[2])
files = sorted(folder.glob("*.png"))
private = [os.dup2(os.open(file, os.O_RDONLY), 900 + number) for number, file in enumerate(files[-5:])]
given = Pictures([*files[:-5], *(f"/proc/self/fd/{number}" for number in private)])
model = stage_model(Checkpoint.resolve(sys.argv[1]), "exact", folder / "store")
done = model.images(dict(zip(given.hashes, given.names)), ["raw"], given.read)
numpy.save(folder / "vectors.npy", done.block.vectors)
"""
BATCH = {"COLDSHOT_BATCH_SIZE": "16"}  # so that the first 160 images are whole chunks


@pytest.fixture(scope="module")
def cluster():
    with two_nodes("--num-gpus=1") as nodes:
        yield nodes


def test_a_cluster_encodes_only_the_missing_texts(cluster, project, tiny_model):
    *starting, export, repro = commands("Many GPUs", 1, HEAD="127.0.0.1", PORT=cluster.port)
    assert [ran[: len(words)] for ran, words in zip(cluster.commands, starting, strict=True)] == starting
    with (project.home / "templates.txt").open("a") as file:
        file.write("a drawing of a {}\n")
    [run] = follow(project, [export, repro], ["embed_prompts"], torch=False, **cluster.variables)
    assert run.work("prompt") == (3, 9)
    store = VectorStore(project.root / "cache/main/prompt_vectors")
    expected = Encoder(tiny_model("siglip2"), "exact").embed_texts(store.index["text"].to_pylist())
    np.testing.assert_allclose(store.read(), expected, atol=1e-4, rtol=0)


def interrupted(cluster, *arguments, script=INTERRUPTED):
    return subprocess.run(
        [sys.executable, "-c", script, *map(str, arguments)],
        env=os.environ | cluster.variables | {"COLDSHOT_RAY_ADDRESS": f"127.0.0.1:{cluster.port}"} | BATCH,
        cwd=CHECKOUT,
        capture_output=True,
        text=True,
        timeout=400,
    )


def test_losing_the_images_and_then_a_node_midway_changes_no_vector(cluster, tiny_model, tmp_path):
    paths = write_images(tmp_path, *(f"{number:03}.png" for number in range(500)))
    (tmp_path / "300.jpg").write_bytes(half_a_jpeg())
    Encoder(tiny_model("clip")).embed_images(paths[-10:])
    done = interrupted(cluster, tiny_model("clip"), tmp_path)
    assert (done.returncode, done.stderr.splitlines()[-1]) == (1, "error: the disk went away"), done.stderr

    done = interrupted(cluster, tiny_model("clip"), tmp_path, cluster.nodes[1].pid)
    assert {"sent 341", "encoded 670, reused 330 skipped 1 False"} <= set(done.stdout.splitlines()), done.stderr
    assert "Actors: 2, each with a GPU" in done.stderr
    assert "Traceback" not in done.stderr
    assert cluster.nodes[1].wait(1) == -signal.SIGKILL
    alone = Encoder(tiny_model("clip"), pool=tmp_path / "pool")
    expected = np.concatenate([alone.embed_images(paths), alone.embed_images(paths, flip=True)])
    np.testing.assert_allclose(np.load(tmp_path / "vectors.npy"), expected, atol=0.01 * np.abs(expected).max())


def test_workers_read_the_files_that_they_can_reach_and_are_sent_the_others(cluster, tiny_model, tmp_path):
    paths = write_images(tmp_path, *(f"{number:03}.png" for number in range(20)))
    done = interrupted(cluster, tiny_model("clip"), tmp_path, script=PARTLY_PRIVATE)
    assert "workers cannot read 5 of the images" in done.stderr, done.stderr
    expected = Encoder(tiny_model("clip"), "exact", pool=False).embed_images(paths)
    np.testing.assert_allclose(np.load(tmp_path / "vectors.npy"), expected, atol=1e-4)


def test_local_ray_leaves_no_worker_after_ctrl_c_and_then_finishes(project, tiny_model, bucket):
    paths = write_images(project.home / "images", *(f"test/owl/new{number}.png" for number in range(40)))
    fsspec.filesystem("s3").put(str(project.home / "images"), f"{bucket.url}/images", recursive=True)
    project.set("datasets.main.images", f"{bucket.url}/images")
    project.repro("manifest", torch=False)
    with private_ray() as variables:
        environment = os.environ | variables | {"COLDSHOT_CACHE_DIR": str(project.home / "user-cache")}
        stage = psutil.Popen(
            [Path(sys.executable).with_name("coldshot"), "stage", "embed_images", "main"],
            cwd=project.root,
            env=environment | {"COLDSHOT_RAY_ADDRESS": "local", "COLDSHOT_CORES": "2"},
            stderr=subprocess.PIPE,
            text=True,
        )
        started = []
        try:
            assert any("on Ray" in line for line in stage.stderr)
            while not any("MapWorker" in title(process) for process in started) and stage.poll() is None:
                started = family(stage)
            stage.send_signal(signal.SIGINT)
            assert "Traceback" not in stage.communicate(timeout=120)[1]
            assert stage.returncode == 130
            assert [title(p) for p in psutil.wait_procs(started, 20)[1] if p.status() != psutil.STATUS_ZOMBIE] == []
        finally:
            kill_all([*started, *family(stage)])
        [run] = follow(project, commands("Many GPUs"), ["embed_images"], **variables)
    assert sum(run.work("image")) == 92
    vectors = VectorStore(project.root / "cache/main/image_vectors").read()[6:46]
    np.testing.assert_allclose(vectors, Encoder(tiny_model("siglip2"), "exact").embed_images(sorted(paths)), atol=1e-4)


def title(process):
    try:
        return " ".join(process.cmdline())
    except psutil.Error:
        return ""


def test_ray_is_touched_only_for_missing_vectors_and_a_bad_address_is_named(project):
    stage = ("coldshot", "stage", "embed_images", "main")
    with private_ray() as variables:
        variables |= {"RAY_AUTH_MODE": "disabled", "COLDSHOT_RAY_ADDRESS": f"127.0.0.1:{free_port()}"}
        variables |= {"RAY_py_gcs_connect_timeout_s": "1", "RAY_gcs_rpc_server_connect_timeout_s": "1"}
        assert project.run(*stage, torch=False, **variables).work("image") == (0, 12)
        variables["COLDSHOT_POOL"] = str(project.home / "empty")
        (project.root / "dvc.lock").unlink()
        assert "error: Ray cannot be used at 127.0.0.1" in project.run(*stage, fails=True, **variables).output
        variables["COLDSHOT_RAY_ADDRESS"] = "ray://127.0.0.1:1"
        assert "does not work through Ray Client" in project.run(*stage, fails=True, **variables).output
