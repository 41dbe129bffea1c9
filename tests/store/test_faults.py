"""Faults at seeded random moments and places. FAULT_ROUNDS=200 is the long run, and FAULT_SEED draws other faults."""

import os
import re
import shutil
import signal
import time
from itertools import count
from random import Random
from unittest.mock import ANY

import numpy as np
import pytest

from coldshot.store.pool import pool as pool_module
from coldshot.store.pool.maintenance import Contents
from coldshot.store.pool.pool import Pool
from fault_jobs import Job
from pools import held, publish
from samples import flip_a_byte, write_images

ROUNDS, SEED = int(os.environ.get("FAULT_ROUNDS", 6)), os.environ.get("FAULT_SEED", "0")
FEWER, FEWEST = max(3, ROUNDS // 5), max(1, ROUNDS // 10)
KINDS = ("images", "texts")


@pytest.fixture
def chance(request):
    return Random(f"{SEED} {request.node.name}")


@pytest.fixture(scope="module")
def clean_runs(tiny_model, tmp_path_factory):
    """The inputs, and for each kind the vectors and the seconds of a run without faults."""
    folder = tmp_path_factory.mktemp("clean")
    write_images(folder / "pictures", *(f"{number}.png" for number in range(100)))
    inputs, runs = (tiny_model("clip"), folder / "pictures"), {}
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("COLDSHOT_CACHE_DIR", str(folder / "cache"))
        for kind in KINDS:
            job, start = Job(kind, folder / kind, folder / "pool", inputs), time.monotonic()
            runs[kind] = job.vectors(), time.monotonic() - start
    return inputs, runs


class Bench:
    def __init__(self, clean_runs, folder):
        self._inputs, self.clean = clean_runs
        self.places = (folder / str(number) for number in count())

    def start(self, kind, pool, **options):
        return Job(kind, next(self.places), pool, self._inputs, **options)

    def check(self, job, kind):
        """The vectors must be right. Returns how many were reused."""
        np.testing.assert_allclose(job.vectors(), self.clean[kind][0], atol=1e-4, rtol=0)
        return int(re.search(r"reused (\d+)", job.output)[1])

    def recover(self, stopped, kind, pool):
        assert self.check(rerun := self.start(kind, pool), kind) >= stopped.owed()
        assert "damaged" not in rerun.output
        assert Contents(Pool(str(pool))).verify() == []


@pytest.fixture
def bench(clean_runs, tmp_path):
    return Bench(clean_runs, tmp_path)


def kill_within(job, seconds, kind, chance):
    """Whether it was still running. If not, its time bounds the next draw, since the machine's load varies."""
    start = time.monotonic()
    job.process.join(chance.uniform(0, seconds[kind]))
    if job.process.exitcode == 0:
        seconds[kind] = time.monotonic() - start
    else:
        seconds[kind] *= 1.05
    job.process.kill()
    assert job.wait() in (0, -signal.SIGKILL), job.output
    return job.process.exitcode != 0


def spoil(file, chance):
    """Returns what was done."""
    file.chmod(0o644)
    harm = chance.choice(["cut", "alter", "delete"])
    if harm == "cut":
        os.truncate(file, chance.randrange(file.stat().st_size))
    elif harm == "alter":
        flip_a_byte(file, chance.random())
    else:
        file.unlink()
    return harm


def test_a_killed_stage_loses_only_its_last_moments(bench, chance):
    kills, seconds = 0, {kind: bench.clean[kind][1] for kind in KINDS}
    while kills < ROUNDS:
        kind, pool = chance.choice(KINDS), next(bench.places)
        kills += kill_within(job := bench.start(kind, pool), seconds, kind, chance)
        bench.recover(job, kind, pool)


def test_a_killed_compaction_beside_another_and_a_reader_loses_nothing(bench, chance, monkeypatch):
    monkeypatch.setattr(pool_module, "MERGE_AT_SEGMENTS", 1000)
    kills, seconds = 0, {"compact": 1.0}
    while kills < ROUNDS:
        pool = Pool(str(location := next(bench.places)))
        writes = [chance.sample(range(600), 20) for _ in range(60)]
        for numbers in writes:
            publish(pool, numbers)
        expected = sorted(set().union(*writes))
        jobs = [bench.start("compact", location) for _ in range(chance.choice([1, 2]))]
        kills += kill_within(jobs.pop(), seconds, "compact", chance)
        assert held(pool, range(600)) == expected
        assert [job.wait() for job in jobs] == [0] * len(jobs)
        assert Contents(pool).verify() == []
        Contents(pool).compact()
        assert held(pool, range(600)) == expected
        assert [one.vectors for one in Contents(pool).holdings()] == [len(expected)]


def test_ctrl_c_ends_a_stage_and_keeps_every_finished_batch(bench):
    job = bench.start("images", pool := next(bench.places), pause=600)
    while not job.batches():
        assert job.process.is_alive(), job.output
        time.sleep(0.01)
    os.kill(job.process.pid, signal.SIGINT)
    assert job.wait() == 130
    assert bench.check(bench.start("images", pool), "images") == 4


def test_a_write_that_is_refused_stops_the_stage_and_spoils_nothing(bench, chance):
    for _ in range(FEWER):
        kind, pool = chance.choice(KINDS), next(bench.places)
        job = bench.start(kind, pool, most_bytes=chance.randrange(1500, 19_000))
        assert job.wait() == 1
        assert "File too large" in job.output
        bench.recover(job, kind, pool)
        assert not list(pool.rglob("*.draft"))


@pytest.mark.skipif("FAULT_DISK" not in os.environ, reason="FAULT_DISK names a small file system that may be filled")
def test_a_full_disk_stops_the_stage_and_spoils_nothing(bench, chance, tmp_path):
    (tmp_path / "disk").symlink_to(os.environ["FAULT_DISK"])
    assert shutil.disk_usage(tmp_path / "disk").total < 2**28
    (disk := tmp_path / "disk" / tmp_path.name).mkdir()
    for number in range(FEWER):
        kind, pool, folder = chance.choice(KINDS), disk / f"pool {number}", disk / str(number)
        (disk / "filler").write_bytes(bytes(shutil.disk_usage(disk).free - chance.randrange(8192, 60_000)))
        job = bench.start(kind, pool, store=folder / "store")
        assert job.wait() == 1
        assert "No space left on device" in job.output
        (disk / "filler").unlink()
        bench.recover(job, kind, pool)
    shutil.rmtree(disk)


def test_damaged_segments_are_named_and_encoded_again(bench, chance):
    pool = next(bench.places)
    for _ in range(FEWER):
        bench.check(bench.start(kind := chance.choice(KINDS), pool), kind)
        Contents(Pool(str(pool))).compact()  # so that no row has a second copy
        [file] = pool.rglob(f"{kind}/*.vectors")
        harm = spoil(file, chance)
        reused = bench.check(job := bench.start(kind, pool), kind)
        assert (file.name in job.output) == (harm != "delete")
        assert reused >= 199 or harm != "alter"
        assert Contents(Pool(str(pool))).verify() == []


def test_four_writers_at_once_agree_and_lose_nothing(bench, shared):
    for number in range(FEWEST):
        pool = f"{shared}/{number}"
        for job in [bench.start("images", pool) for _ in range(4)]:
            bench.check(job, "images")
        assert bench.check(bench.start("images", pool), "images") == 200


def test_a_server_that_goes_away_stops_the_stage_and_loses_nothing(bench, bucket, chance):
    for number in range(FEWEST + 1):
        kind, pool = chance.choice(KINDS), f"{bucket.url}/{number}"
        bucket.stop_after = len(bucket.requests) + chance.randrange(1, 40)
        job = bench.start(kind, pool, pause=0.02)
        assert job.wait() == 1
        assert re.search(f"error: The pool {pool} cannot be (read|written)", job.output)
        bucket.start()
        bench.recover(job, kind, pool)


def object_of(project, file):
    return next(f for f in (project.root / ".dvc/cache/files").glob("*/*/*") if f.read_bytes() == file.read_bytes())


def test_damaged_outputs_and_objects_never_change_a_result(first_run, bench, chance):
    for _ in range(FEWEST + 1):
        project = first_run[0].copy_to(next(bench.places))
        cache = project.root / "cache/main"
        expected = (cache / "scores/templates.parquet").read_bytes()
        file = chance.choice([cache / "prompts.parquet", *sorted(f for f in cache.glob("image_*/**/*") if f.is_file())])
        md5 = project.lock()["embed_images@main"]["outs"][0]["md5"]
        cached, listing = object_of(project, file), project.root / ".dvc/cache/files/md5" / md5[:2] / md5[2:]
        victim = chance.choice([file, cached, cached, listing])
        story = f"{spoil(victim, chance)} {victim}, for {file}"
        if victim != file:
            file.unlink()
            if victim.exists():
                victim.chmod(0o444)  # DVC checks no object that is read-only
        for _ in range(3):
            (cache / "scores/templates.parquet").unlink(missing_ok=True)
            output = project.repro("--no-run-cache", "templates", fails=ANY, torch=False).output
            if (cache / "scores/templates.parquet").exists():
                break
            assert "is damaged" in output, (story, output)
        assert (cache / "scores/templates.parquet").read_bytes() == expected, story


def test_a_damaged_object_with_an_empty_pool_is_named_and_encoded_again(project):
    lock = project.lock()["embed_images@main"]
    cached = object_of(project, project.root / "cache/main/image_vectors/vectors.zarr/c/0/0")
    sound = cached.read_bytes()
    flip_a_byte(cached)
    cached.chmod(0o444)
    shutil.rmtree(project.home / "user-cache")
    run = project.repro("--force", "--single-item", "embed_images")
    assert "image_vectors is damaged or missing in DVC's cache" in run.output
    assert run.work("image") == (12, 0)
    assert project.lock()["embed_images@main"] == lock
    assert cached.read_bytes() == sound


def test_an_altered_list_of_files_is_named_before_dvc_stumbles_over_it(project):
    md5 = project.lock()["embed_images@main"]["outs"][0]["md5"]
    (listing := project.root / ".dvc/cache/files/md5" / md5[:2] / md5[2:]).chmod(0o644)
    listing.write_bytes((sound := listing.read_bytes()).replace(b"relpath", b"relpatx", 1))
    listing.chmod(0o444)
    shutil.rmtree(project.root / "cache/main/image_vectors")
    run = project.repro("embed_images", torch=False)
    assert "The list of the files of cache/main/image_vectors is damaged" in run.output
    assert (run.work("image"), listing.read_bytes()) == ((0, 12), sound)
