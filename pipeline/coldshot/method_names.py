"""The methods that the pipeline runs, in the order of its reports."""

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
METHODS = (*ZERO_SHOT, *RERANKED)
