"""Every string that the zero-shot methods compare images with."""

from collections.abc import Mapping, Sequence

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


def prompt_groups(sets: Mapping[str, Sequence[str]], contexts: Sequence[str]) -> dict[str, Sequence[str]]:
    """The templates of each group of prompts. `bare` and the sets are methods, and zero_shot adds the `contexts`."""
    first = sets["templates"]
    return {"bare": ["{}"], **sets, "contexts": [one for one in contexts if one not in first], "background": first}


def build_prompts(
    names: Sequence[str],
    sets: Mapping[str, Sequence[str]],
    contexts: Sequence[str] = (),
    domain: str | None = None,
    background: Sequence[str] = (),
) -> pa.Table:
    """One row for each group, template and class. `class_index` is a row of the class table, or of `background`."""
    *groups, (_, for_background) = prompt_groups(sets, contexts).items()
    check_count(sum(len(templates) for _, templates in groups[1:]), len(names) + len(background), "classes")
    texts = {group: [[fill(template, name) for name in names] for template in templates] for group, templates in groups}
    texts["domain"] = [[f"{domain}: {name}" for name in names]] * bool(domain)
    texts["background"] = [[fill(template, name) for name in background] for template in for_background]
    blocks = [
        pa.table([[group] * len(filled), [number] * len(filled), range(len(filled)), filled], schema=PROMPTS)
        for group, by_template in texts.items()
        for number, filled in enumerate(by_template)
    ]
    return pa.concat_tables(blocks).combine_chunks()
