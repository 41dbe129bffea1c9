"""Small made-up images, vectors and WordNets."""

import io
import shutil
import struct
import zlib
from pathlib import Path

import numpy as np
from PIL import Image

from coldshot.config.params import default_params
from coldshot.store.block import Block, Logits, Shelf

CHECKOUT = Path(__file__).parents[2]
DEFAULTS = default_params()
SHELF = Shelf("model", "exact", "images")


def picture(seed, size=(40, 30)):
    blobs = np.random.default_rng(zlib.crc32(str(seed).encode())).integers(0, 256, (4, 5, 3), dtype=np.uint8)
    return Image.fromarray(blobs).resize(size, Image.Resampling.BICUBIC)


def encoded(image, format="PNG", **options):
    buffer = io.BytesIO()
    image.save(buffer, format, **options)
    return buffer.getvalue()


def write_images(root, *paths, size=(40, 30)):
    """A different picture at each path."""
    for path in paths:
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_bytes(encoded(picture(path, size)))
    return [root / path for path in paths]


def half_a_jpeg():
    data = encoded(picture("half", (200, 200)), "JPEG")
    return data[: len(data) // 2]


def key(number):
    return number.to_bytes(32, "little")


def block(numbers, width=4):
    """Vectors that can be told from their keys."""
    numbers = list(numbers)
    vectors = np.array(numbers, np.float32)[:, None] + np.arange(1, width + 1, dtype=np.float32) / 8
    return Block([key(n) for n in numbers], vectors, np.array(numbers) % 3 == 0, Logits(100.0, -1.5))


def flip_a_byte(path, at=0.5):
    data = bytearray(path.read_bytes())
    data[int(len(data) * at)] ^= 0x10
    path.chmod(0o644)
    path.write_bytes(data)


def write_wordnet(folder, parents):
    """A database in Princeton's format, from each noun's parent. A noun's id is the place of its line."""
    folder.mkdir(parents=True)
    for part in ("noun", "verb", "adj", "adv"):
        for name in (f"data.{part}", f"index.{part}", f"{part}.exc"):
            (folder / name).touch()
    ids = {name: f"{100 * number:08d}" for number, name in enumerate(parents)}
    links = {name: f"001 @ {ids[parent]} n 0000" if parent else "000" for name, parent in parents.items()}
    lines = [f"{ids[name]} 03 n 01 {name} 0 {links[name]} | a gloss".ljust(99) for name in parents]
    (folder / "data.noun").write_text("\n".join(lines) + "\n", newline="\n")
    (folder / "index.noun").write_text("".join(f"{name} n 1 0 1 0 {ids[name]}\n" for name in parents))
    return folder


def png_header(width, height):
    def chunk(kind, body):
        return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", b"")


def copy_of_the_package(site):
    """For PYTHONPATH, as a wheel installs it."""
    package = shutil.copytree(CHECKOUT / "pipeline/coldshot", site / "coldshot")
    shutil.copytree(CHECKOUT / "stages", package / "_project/stages")
    return package
