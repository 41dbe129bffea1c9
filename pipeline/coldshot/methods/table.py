"""The methods that the pipeline runs, in the order of its reports."""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple


class Reranking(NamedTuple):
    base: str
    blended: bool


ZERO_SHOT = ("bare", "templates")
RERANKED = {
    "hierarchy": Reranking("bare", blended=False),
    "hierarchy_templates": Reranking("templates", blended=False),
    "hierarchy_blended": Reranking("bare", blended=True),
    "hierarchy_blended_templates": Reranking("templates", blended=True),
}
SIDES = {"clip_adapter": ("image",), "clip_adapter_text": ("text",), "clip_adapter_both": ("image", "text")}
ADAPTERS = ("clip_a_self", *SIDES)
AUTO = "auto"
RECOMMENDED = ("zero_shot", "transductive", "few_shot")
BASELINES = ("stata", "gda", "proker", "tip_adapter", "linear_probe")
FOR_EACH_SET = ("vdt", "dclip", "clip_a_self")
CONTROL = "random_words"


def of_set(method: str, name: str, sets: Sequence[str]) -> str:
    """A method's name for one set of descriptions: its own for the first set, and `vdt_<set>` for the others."""
    return CONTROL if name == CONTROL else method if name == sets[0] else f"{method}_{name}"


def llm_sets(models: Sequence[str]) -> dict[str, str]:
    """Each language model, by the name of its set of descriptions."""
    return {re.sub(r"[^a-z0-9]+", "_", model.lower()): model for model in models}


def every_method(further_sets: Sequence[str]) -> list[str]:
    others = [f"{method}_{name}" for name in further_sets for method in FOR_EACH_SET]
    return [*ZERO_SHOT, *RERANKED, "vdt", "dclip", CONTROL, *ADAPTERS, *others, *RECOMMENDED, *BASELINES]


def chosen_method(asked: str, there: Collection[str]) -> str:
    """The method behind the predictions: the one asked for or, if that was left out, the nearest that is there."""
    if asked in there:
        return asked
    if asked in RERANKED:
        return RERANKED[asked].base
    if asked in (AUTO, *RECOMMENDED, *BASELINES):
        return "few_shot" if asked == AUTO and "few_shot" in there else "zero_shot"
    return "templates"


def method_groups(methods: Collection[str]) -> dict[str, list[str]]:
    """Under headings, so that no method is taken for the rival of one that sees more."""
    with_shots = ("few_shot", *ADAPTERS, *BASELINES[1:])
    together = [method for method in methods if method in ("transductive", "stata")]
    taught = [method for method in methods if method.startswith(with_shots)]
    groups = {
        "With labelled shots": taught,
        "Each image alone": [method for method in methods if method not in (*together, *taught)],
        "With the other images": together,
    }
    return {title: sorted(group, key=lambda m: m not in RECOMMENDED) for title, group in groups.items() if group}
