"""Build the table of nouns that coldshot ships, from WordNet 3.0 in Debian's `wordnet-base`."""

import argparse
from pathlib import Path

import pyarrow.parquet as pq

from coldshot.text.wordnet.from_nltk import read_nouns
from coldshot.text.wordnet.location import SHIPPED


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wordnet", type=Path, nargs="?", default=Path("/usr/share/wordnet"))
    nouns = read_nouns(parser.parse_args().wordnet)
    pq.write_table(
        nouns,
        SHIPPED,
        compression="zstd",
        compression_level=22,
        use_dictionary=False,
        column_encoding=dict.fromkeys(("id", "parents.list.element"), "DELTA_BINARY_PACKED"),
        write_page_checksum=True,
    )
    print(f"{SHIPPED}: {len(nouns):,} nouns, {SHIPPED.stat().st_size:,} bytes")


if __name__ == "__main__":
    main()
