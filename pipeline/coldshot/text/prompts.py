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


def build_prompts(
    names: Sequence[str],
    templates: Sequence[str],
    contexts: Sequence[str] = (),
    domain: str | None = None,
    background: Sequence[str] = (),
) -> pa.Table:
    """One row for each group, template and class. `class_index` is a row of the class table, or of `background`.

    The groups `bare` and `templates` are those methods'. `contexts` and `domain` are what zero_shot adds.
    """
    contexts = [template for template in contexts if template not in templates]
    check_count(len(templates) + len(contexts), len(names) + len(background), "classes")
    groups: dict[str, Sequence[Sequence[str]]] = {
        "bare": [names],
        "templates": [[fill(template, name) for name in names] for template in templates],
        "contexts": [[fill(template, name) for name in names] for template in contexts],
        "domain": [[f"{domain}: {name}" for name in names]] * bool(domain),
        "background": [[fill(template, name) for name in background] for template in templates],
    }
    blocks = [
        pa.table([[group] * len(texts), [number] * len(texts), range(len(texts)), texts], schema=PROMPTS)
        for group, by_template in groups.items()
        for number, texts in enumerate(by_template)
    ]
    return pa.concat_tables(blocks).combine_chunks()
