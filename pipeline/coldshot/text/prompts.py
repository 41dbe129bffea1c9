"""Every string that the zero-shot methods compare images with."""

from collections.abc import Sequence

import pyarrow as pa

from coldshot.errors import ColdshotError
from coldshot.text.templates import fill

MAX_PROMPTS = 10_000_000
PROMPTS = pa.schema({"method": pa.string(), "template": pa.int32(), "class_index": pa.int32(), "text": pa.string()})


def check_count(templates: int, names: int, what: str) -> None:
    if templates * names > MAX_PROMPTS:
        raise ColdshotError(
            f"{templates:,} templates for {names:,} {what} are more than {MAX_PROMPTS:,} prompts. Use fewer templates."
        )


def build_prompts(names: Sequence[str], templates: Sequence[str]) -> pa.Table:
    """One row for each method, template and class. `class_index` is a row of the class table."""
    check_count(len(templates), len(names), "classes")
    blocks = [
        pa.table(
            [[method] * len(names), [number] * len(names), range(len(names)), [fill(template, n) for n in names]],
            schema=PROMPTS,
        )
        for method, ensemble in {"bare": ["{}"], "templates": templates}.items()
        for number, template in enumerate(ensemble)
    ]
    return pa.concat_tables(blocks).combine_chunks()
