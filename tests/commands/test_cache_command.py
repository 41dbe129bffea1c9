import os

import pytest
from typer.testing import CliRunner

from coldshot.cli import app
from coldshot.store.pool.pool import Pool
from coldshot.store.pool.replies import Replies, Reply
from manual import commands
from pools import held
from samples import SHELF, block, flip_a_byte, key

OTHER = SHELF._replace(model="0123456789abcdef")


def cache(*words, status=0, **options):
    result = CliRunner().invoke(app, ["cache", *words], env={"COLUMNS": "200"}, catch_exceptions=False, **options)
    assert result.exit_code == status, result.output
    return " ".join(result.output.split())


def fill(location, monkeypatch):
    monkeypatch.setenv("COLDSHOT_POOL", str(location))
    pool = Pool()
    for shelf, name, numbers in ((SHELF, "org/a", range(5)), (SHELF, "org/a", range(3, 9)), (OTHER, "[b]", [1])):
        with pool.writer(shelf, name) as add:
            add(block(numbers))
    Replies(pool).write(Reply("topic", "ab" * 32, "grey"))
    return pool


@pytest.fixture
def pool(tmp_path, monkeypatch):
    return fill(tmp_path, monkeypatch)


def test_the_documented_commands(shared, monkeypatch):
    pool = fill(shared, monkeypatch)
    shown, verified, compacted, removed = (cache(*w[2:]) for w in commands("Look after the pool", MODEL="[b]"))
    assert "org/a model exact images 11 2 880 bytes" in shown
    assert "[b] 0123456789ab exact images 1 1" in shown
    assert "All is sound" in verified
    assert "in 3 files to 800 bytes of vectors in 2 files" in compacted
    assert "Removed 1 vectors" in removed
    assert (held(pool, range(9)), list(pool.read(OTHER, [key(1)]))) == (list(range(9)), [])
    assert "and 1 language-model replies" in cache("show")


def test_verify_names_damage_once_and_keeps_the_rest(pool, tmp_path):
    files = [next(tmp_path.rglob("*-5x4-*")), next(tmp_path.rglob("*.json"))]
    for file in files:
        flip_a_byte(file, 0.2)
    output = cache("verify", status=1)
    assert [file.name in output for file in files] == [True, True]
    assert held(pool, range(9)) == list(range(1, 9))
    assert "All is sound" in cache("verify")


def test_remove_asks_first_and_takes_only_one_model(pool):
    assert "Remove 11 vectors of org/a" in cache("remove", "org/a", input="n\n", status=1)
    assert "no model with the name or id ''" in cache("remove", "", "--yes", status=1)
    with pool.writer(OTHER, "org/a") as add:
        add(block([2]))
    assert "fits several models" in cache("remove", "org/a", "--yes", status=1)
    cache("remove", "0123", input="y\n")
    assert [len(pool.segments(shelf)) for shelf in (SHELF, OTHER)] == [2, 0]


def test_compact_clears_old_drafts_and_touches_nothing_else(pool, tmp_path):
    shelf = "v2/model/exact/images"
    names = [f"{shelf}/a.{'0' * 32}.draft", f"{shelf}/b.{'0' * 32}.draft", f"{shelf}/notes.draft", "v3/new", "mine"]
    for name in names:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
        if name != names[1]:
            os.utime(tmp_path / name, (0, 0))
    assert "v3 has format version 3" in cache("compact")
    assert [(tmp_path / name).exists() for name in names] == [False, True, True, True, True]
    before = pool.segments(SHELF)
    cache("compact")
    assert pool.segments(SHELF) == before


def test_a_pool_that_is_not_there_yet_is_empty():
    assert ["0 bytes of vectors in 0 files" in cache(command) for command in ("show", "verify", "compact")] == [
        True
    ] * 3
