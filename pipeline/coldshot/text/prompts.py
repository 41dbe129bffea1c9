"""Every string that the zero-shot methods compare images with."""

from collections.abc import Sequence

import pyarrow as pa

from coldshot.errors import ColdshotError
from coldshot.text.templates import fill

MAX_PROMPTS = 10_000_000
PROMPTS = pa.schema({"method": pa.string(), "template": pa.int32(), "class_index": pa.int32(), "text": pa.string()})


def build_prompts(classes: pa.Table, templates: Sequence[str]) -> pa.Table:
    """One row for each method, template and class. `class_index` is a row of the class table."""
    names = classes["name"].to_pylist()
    if len(names) * len(templates) > MAX_PROMPTS:
        raise ColdshotError(
            f"{len(templates):,} templates for {len(names):,} classes are more than {MAX_PROMPTS:,} prompts. "
            "Use fewer templates."
        )
    blocks = [
        pa.table(
            [[method] * len(names), [number] * len(names), range(len(names)), [fill(template, n) for n in names]],
            schema=PROMPTS,
        )
        for method, ensemble in {"bare": ["{}"], "templates": templates}.items()
        for number, template in enumerate(ensemble)
    ]
    return pa.concat_tables(blocks).combine_chunks()
