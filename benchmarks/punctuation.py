"""Whether a model wants its punctuation: top-1 on the train splits, with each prompt as typed and without its signs."""

import argparse
import string
from pathlib import Path

import numpy as np
from scipy.stats import wilcoxon

from benchmarks.projects import DESCRIPTIONS
from coldshot import Encoder
from coldshot.methods.arrays import unit
from coldshot.text.presets.catalog import Preset
from coldshot.text.templates import SETS, fill, read_templates
from coldshot.userfiles.names import folded, readable

DATASETS = ("eurosat", "dtd10", "pets")


def without_punctuation(text: str) -> str:
    """As SigLIP 1's tokenizer does it."""
    return " ".join(text.translate(str.maketrans("", "", string.punctuation)).split())


def prompt_sets(dataset: str, labels: list[str]) -> dict[str, list[list[str]]]:
    """The texts of each class, by the name of their set."""
    listed = {row["id"]: row["name"] for row in Preset("classes", dataset).read()} if dataset == "eurosat" else {}
    names = [listed.get(label) or readable(label) for label in labels]
    templates = {"a photo of a {}.": ["a photo of a {}."]} | {name: read_templates(SETS[name]) for name in SETS}
    sets = {key: [[fill(one, name) for one in texts] for name in names] for key, texts in templates.items()}
    classes = Preset("descriptions", DESCRIPTIONS[dataset]).read()["classes"]
    described = {folded(name): list(sentences.values()) for name, sentences in classes.items()}
    return sets | {"descriptions": [described[folded(name)] for name in names]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds the datasets")
    parser.add_argument("model")
    arguments = parser.parse_args()
    encoder, found = Encoder(arguments.model), dict[str, list[tuple[np.ndarray, np.ndarray]]]()
    for dataset in DATASETS:
        paths = sorted((arguments.data / dataset / "train").glob("*/*"))
        labels, truth = np.unique([path.parent.name for path in paths], return_inverse=True)
        images = encoder.embed_images(paths)
        for name, typed in prompt_sets(dataset, labels.tolist()).items():
            both = typed, [list(map(without_punctuation, texts)) for texts in typed]
            classes = unit(np.array([[unit(encoder.embed_texts(texts)).mean(0) for texts in rule] for rule in both]))
            right = ((classes @ images.T).argmax(axis=1) == truth).astype(int)
            found.setdefault(name, []).append((100 * right.mean(axis=1), np.bincount(truth, right[1] - right[0])))
    print("| Texts |", " | ".join(DATASETS), "| classes that gain, lose | p |")
    for name, results in found.items():
        # A text moves all the images of its class together, so the class is the unit of the test.
        gains = np.concatenate([by_class for _, by_class in results])
        cells = " | ".join("{:.1f}, {:.1f}".format(*top1) for top1, _ in results)
        print(f"| {name} | {cells} | {(gains > 0).sum()}, {(gains < 0).sum()} | {wilcoxon(gains).pvalue:.2f} |")


if __name__ == "__main__":
    main()
