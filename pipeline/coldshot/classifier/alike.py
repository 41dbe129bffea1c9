"""Classes whose names differ, but which the model reads as one text."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from coldshot.classifier.prompts import Prompts
from coldshot.console import say
from coldshot.errors import some
from coldshot.methods.arrays import unit
from coldshot.methods.ties import first_twins

TEMPLATES_ASKED = 9


def warn_of_names_that_read_alike(prompts: Prompts, names: Sequence[str]) -> None:
    """The same tokens give the same vector, so this needs no tokenizer. Namesakes have a warning of their own."""
    twins = [first_twins(unit(prompts.vectors[rows])) for rows in prompts.members["templates"][:TEMPLATES_ASKED]]
    # By most of the templates: a long one may cut off every name, and a GPU may round two batches differently.
    groups = defaultdict(list)
    for name, first in zip(names, np.sort(twins, axis=0)[len(twins) // 2], strict=True):
        groups[first].append(name)
    if alike := [" = ".join(group) for group in groups.values() if len({name.casefold() for name in group}) > 1]:
        say(
            f"The model cannot tell these classes apart, as its tokenizer reads their names alike: {some(alike)}. "
            "Rename them in words, such as 'A plus' for 'A+', or give examples. Ties are of low confidence."
        )
