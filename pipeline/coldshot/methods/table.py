"""Every method, in one table. The stages, `predict.method`, the metrics and the report all read it."""

from collections.abc import Collection, Sequence
from importlib import import_module
from typing import Any, NamedTuple

AUTO = "auto"
CONTROL = "random_words"

# The groups, by what a method sees. Reports keep them apart, so that none is taken for the rival of one that sees more.
WITH_SHOTS, ALONE, TOGETHER, OWN = "With labelled shots", "Each image alone", "With the other images", "Your own"
WITH_BOTH = "With shots and the other images"


class Method(NamedTuple):
    name: str
    group: str
    needs: str  # without which it is left out
    stage: str  # which writes its scores
    module: str = ""  # under coldshot.methods, where the stage runs each method by a module of its own
    fallback: str = "templates"  # gives the predictions if this method is asked for and left out
    variant: tuple[str, ...] = ()  # tells apart methods that share their code
    for_each: str = ""  # a further set of "templates" or of "descriptions" gives the method `<name>_<set>`

    @property
    def takes_shots(self) -> bool:
        return self.group in (WITH_SHOTS, WITH_BOTH)

    @property
    def takes_images(self) -> bool:
        """An image's label then depends on the other images."""
        return self.group in (TOGETHER, WITH_BOTH)


_PLACED, _DESCRIBED = "a class with a place in a hierarchy, and `hierarchy.enabled`", "descriptions"
_TRAIN, _LISTED = "a train split and a place in `fewshot.adapters`", "a place in `predict.baselines`"
METHODS = (
    Method("bare", ALONE, "", "templates"),
    Method("templates", ALONE, "", "templates", for_each="templates"),
    # These re-rank the answers of their fallback.
    Method("hierarchy", ALONE, _PLACED, "rerank", fallback="bare"),
    Method("hierarchy_templates", ALONE, _PLACED, "rerank"),
    Method("hierarchy_blended", ALONE, _PLACED, "rerank", fallback="bare", variant=("blended",)),
    Method("hierarchy_blended_templates", ALONE, _PLACED, "rerank", variant=("blended",)),
    Method("vdt", ALONE, _DESCRIBED, "vdt", for_each="descriptions"),
    Method("dclip", ALONE, _DESCRIBED, "vdt", for_each="descriptions"),
    Method(CONTROL, ALONE, _DESCRIBED, "vdt"),
    Method("clip_a_self", WITH_SHOTS, f"{_DESCRIBED}, {_TRAIN}", "vdt", for_each="descriptions"),
    Method("clip_adapter", WITH_SHOTS, _TRAIN, "vdt", variant=("image",)),
    Method("clip_adapter_text", WITH_SHOTS, _TRAIN, "vdt", variant=("text",)),
    Method("clip_adapter_both", WITH_SHOTS, _TRAIN, "vdt", variant=("image", "text")),
    Method("zero_shot", ALONE, "", "recommended", "recommended.zero_shot"),
    Method("transductive", TOGETHER, "", "recommended", "recommended.transductive"),
    Method("few_shot", WITH_SHOTS, "shots", "recommended", "recommended.few_shot", "zero_shot"),
    Method("semi_supervised", WITH_BOTH, "shots", "recommended", "recommended.semi_supervised", "transductive"),
    Method("stata", TOGETHER, _LISTED, "baselines", "baselines.stata", "zero_shot"),
    Method("gda", WITH_SHOTS, f"shots and {_LISTED}", "baselines", "baselines.gda", "zero_shot"),
    Method("proker", WITH_SHOTS, f"shots and {_LISTED}", "baselines", "baselines.proker", "zero_shot"),
    Method("tip_adapter", WITH_SHOTS, f"shots and {_LISTED}", "baselines", "baselines.tip_adapter", "zero_shot"),
    Method("linear_probe", WITH_SHOTS, f"shots and {_LISTED}", "baselines", "baselines.linear_probe", "zero_shot"),
)


def of_stage(stage: str) -> dict[str, Method]:
    return {method.name: method for method in METHODS if method.stage == stage}


ADAPTERS = [name for name, method in of_stage("vdt").items() if method.group == WITH_SHOTS]


def module_of(method: Method) -> Any:
    return import_module(f"coldshot.methods.{method.module}")


def of_set(method: str, name: str, sets: Sequence[str]) -> str:
    """A method's name for one of several sets: its own for the first, and `<method>_<set>` for the others."""
    return CONTROL if name == CONTROL else method if name == sets[0] else f"{method}_{name}"


def row_of(name: str, own: Collection[str] = ()) -> Method:
    """The row of any method that a project runs. `own` names the project's own methods."""
    if name in own:
        return Method(name, OWN, "", "own_methods", fallback="zero_shot")
    rows = [row for row in METHODS if row.name == name]
    return (rows or [row for row in METHODS if row.for_each and name.startswith(f"{row.name}_")])[0]._replace(name=name)


def recommended_method(shots: bool, images: bool) -> str:
    """The one that learns from the shots, from the unlabelled images, from both, or from neither."""
    rows = of_stage("recommended").values()
    return next(row.name for row in rows if (row.takes_shots, row.takes_images) == (shots, images))


def chosen_method(asked: str, ran: Collection[str], own: Collection[str] = ()) -> str:
    """The method behind the predictions: the one asked for or, if that was left out, its fallback."""
    asked = recommended_method(shots=True, images=True) if asked == AUTO else asked
    return asked if asked in ran else row_of(asked, own).fallback


def method_groups(names: Collection[str], own: Collection[str] = ()) -> dict[str, list[str]]:
    """The names under the title of each group, with the recommended method first."""
    rows = sorted((row_of(name, own) for name in names), key=lambda row: row.stage != "recommended")
    titles = (OWN, WITH_BOTH, WITH_SHOTS, TOGETHER, ALONE)
    groups = {title: [row.name for row in rows if row.group == title] for title in titles}
    return {title: group for title, group in groups.items() if group}
