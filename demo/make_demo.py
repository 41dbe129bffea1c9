"""Write fashion-mnist.parquet from Debian's dataset-fashion-mnist: the first images of each class and split."""

import argparse
import gzip
import io
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from PIL import Image

LABELS = ("t-shirt", "trouser", "pullover", "dress", "coat", "sandal", "shirt", "sneaker", "bag", "ankle_boot")
SPLITS = {"train": "train", "test": "t10k"}
PER_CLASS = 16
CREDIT = "Fashion-MNIST (Xiao, Rasul and Vollgraf, 2017). MIT licence, copyright 2017 Zalando SE."


def read_split(folder: Path, split: str, count: int) -> list[dict[str, Any]]:
    def read(kind: str, header_bytes: int) -> Any:
        data = gzip.decompress((folder / f"{SPLITS[split]}-{kind}-ubyte.gz").read_bytes())
        return np.frombuffer(data, np.uint8, offset=header_bytes)

    images, labels = read("images-idx3", 16).reshape(-1, 28, 28), read("labels-idx1", 8)
    rows = []
    for index in sorted(i for label in range(len(LABELS)) for i in np.flatnonzero(labels == label)[:count]):
        png = io.BytesIO()
        Image.fromarray(images[index]).save(png, "PNG", optimize=True)
        image = {"bytes": png.getvalue(), "path": f"{split}/{index:05}.png"}
        rows.append({"image": image, "label": LABELS[labels[index]], "split": split})
    return rows


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=Path("/usr/share/datasets/fashion-mnist"))
    parser.add_argument("--train-images", type=int, default=PER_CLASS, help="of each class")
    parser.add_argument("--test-images", type=int, default=PER_CLASS, help="of each class")
    parser.add_argument("--out", type=Path, default=Path(__file__).with_name("fashion-mnist.parquet"))
    arguments = parser.parse_args()
    counts, output = {"train": arguments.train_images, "test": arguments.test_images}, arguments.out
    table = pa.Table.from_pylist(
        [row for split in SPLITS for row in read_split(arguments.folder, split, counts[split])]
    )
    pq.write_table(table.replace_schema_metadata({"credit": CREDIT}), output, compression="zstd")
    print(f"{output}: {len(table)} images, {output.stat().st_size // 1000} KB")
