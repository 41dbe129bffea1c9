"""How many of ImageNet's ambiguous class names get the right WordNet sense, given the names alone."""

import argparse

import pyarrow as pa

from coldshot import Encoder
from coldshot.methods.arrays import unit
from coldshot.text.presets.catalog import Preset
from coldshot.text.wordnet.nouns import Nouns, as_wnid
from coldshot.text.wordnet.senses import place_classes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    model = parser.parse_args().model
    classes = pa.Table.from_pylist(Preset("classes", "imagenet").read())
    names, truth = classes["name"].to_pylist(), classes["wnid"].to_pylist()
    nouns = Nouns.load({"source": None})
    by_name = pa.table({"id": range(len(names)), "name": names, "wnid": pa.nulls(len(names))})
    by_name = by_name.cast(pa.schema(dict.fromkeys(by_name.column_names, pa.string())))
    chosen = place_classes(by_name, {}, nouns, unit(Encoder(model).embed_texts(names))).senses["wnid"].to_pylist()

    ambiguous = first = right = 0
    for name, wnid, choice in zip(names, truth, chosen, strict=True):
        senses = nouns.senses(name)
        ranks = {
            as_wnid(noun): rank for noun, rank in senses.items() if name.lower() in map(str.lower, nouns.names(noun))
        }
        if len(ranks) > 1 and wnid in ranks:
            ambiguous, first, right = ambiguous + 1, first + (ranks[wnid] == 0), right + (choice == wnid)
    print(f"Of {ambiguous} ambiguous names, the first sense is right for {first}, and the chosen one for {right}.")
    in_all = sum(choice == wnid for choice, wnid in zip(chosen, truth, strict=True))
    print(f"Of all {len(names)} names, {in_all} are right and {chosen.count(None)} have no match.")


if __name__ == "__main__":
    main()
