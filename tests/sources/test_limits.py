"""Input past a limit is refused without being held in memory."""

import subprocess
import sys
import tarfile
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from coldshot.errors import ColdshotError
from coldshot.sources import parquet
from coldshot.sources.source import MAX_FILE_BYTES
from sample_sources import manifest, png, rows, write_parquet, write_tar
from samples import png_header, write_images

CAPPED = """
import resource, sys
from pathlib import Path
from coldshot.userfiles.class_file import read_class_file
from coldshot.sources.opening import open_source
from coldshot.sources.decode import decode
from coldshot.errors import ColdshotError

pages = int(Path("/proc/self/statm").read_text().split()[5])
resource.setrlimit(resource.RLIMIT_DATA, (pages * resource.getpagesize() + 400 * 2**20,) * 2)
path = Path(sys.argv[1])
try:
    source = read_class_file(path) if path.suffix == ".txt" else open_source(path)
    print([entry.problem for entry in source.entries()])
    for _, data in source.read({entry.sha256 for entry in source.entries()}):
        decode(data)
except ColdshotError as error:
    print(error)
"""


def within_400_mb(path):
    if not Path("/proc/self/statm").exists():
        pytest.skip("The cap on memory is Linux's")
    done = subprocess.run([sys.executable, "-c", CAPPED, path], capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_a_huge_file_and_a_huge_picture_in_a_folder(tmp_path):
    [huge] = write_images(tmp_path, "a.png")
    with huge.open("ab") as file:
        file.truncate(MAX_FILE_BYTES + 1)
    (tmp_path / "b.png").write_bytes(png_header(13_300, 13_300))
    assert within_400_mb(tmp_path) == "['larger than 1 GB', None]\nmore than 175,000,000 pixels\n"


def test_a_huge_file_label_and_picture_in_a_tar(tmp_path):
    rest = write_tar(tmp_path / "rest.tar", {"b.png": png_header(13_300, 13_300)})
    with (tmp_path / "a.tar").open("wb") as file:
        for name in ("a.png", "b.cls"):
            member = tarfile.TarInfo(name)
            member.size = MAX_FILE_BYTES + 512
            file.write(member.tobuf())
            file.seek(member.size, 1)
        file.write(rest.read_bytes())
    assert within_400_mb(tmp_path / "a.tar") == "['larger than 1 GB', None]\nmore than 175,000,000 pixels\n"


def test_a_huge_value_in_parquet_is_never_unpacked(tmp_path, monkeypatch):
    """With a lower limit, since writing a gigabyte takes several."""
    monkeypatch.setattr(parquet, "MAX_FILE_BYTES", 2**20)
    groups = [[bytes(2**25)], [bytes(2**25), png(0)], [png(n) for n in range(4)]]
    with pq.ParquetWriter(tmp_path / "a.parquet", pa.schema({"image": pa.binary()}), compression="zstd") as writer:
        for group in groups:
            writer.write_table(pa.table({"image": group}))
    read, real = [], parquet._read
    monkeypatch.setattr(parquet, "_read", lambda file, group, *rest: read.append(group) or real(file, group, *rest))
    problems = ["larger than 1 GB"] + ["in a row group that unpacks to 32 MB"] * 2 + [None] * 4
    assert rows(tmp_path / "a.parquet", "problem") == [(problem,) for problem in problems]
    assert read == [2]


def test_too_many_classes(tmp_path):
    (tmp_path / "classes.txt").write_text("a\n" * 30_000_000)
    assert "more than 100,000 classes" in within_400_mb(tmp_path / "classes.txt")
    (tmp_path / "table.csv").write_text("path,label\n" + "".join(f"a,{n}\n" for n in range(1_000_000)))
    assert "more than 100,000 labels" in within_400_mb(tmp_path / "table.csv")
    with pytest.raises(ColdshotError, match="more than 100,000 labels"):
        manifest(write_parquet(tmp_path / "a.parquet", "a", [0], names=map(str, range(100_001))))
