"""What each row of a store is: its class and template, or its image's path, split and label."""

from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from coldshot.dataset.label_use import UNLISTED
from coldshot.files import read_json
from coldshot.project.layout import DatasetPaths
from coldshot.store.outputs.tables import read_table
from coldshot.text.prompts import prompt_groups
from coldshot.text.templates import template_sets_of


def row_sources(paths: DatasetPaths) -> dict[str, list[Path]]:
    """For each kind of store, the other outputs that tell."""
    of_images = [paths.manifest, paths.given]
    return {
        "prompt": [paths.prompts],
        "description": [paths.sentences],
        "wordnet": [],
        "image": of_images,
        "view": of_images,
    }


def described_rows(paths: DatasetPaths, kind: str, index: pa.Table) -> pa.Table:
    """A store's index with more columns. A text or an image is stored once, so of several uses it gets the first."""
    if kind in ("image", "view"):
        manifest = read_table(paths.manifest).sort_by([("scored", "descending" if kind == "image" else "ascending")])
        key, uses = "sha256", with_given_labels(paths, manifest).select(["sha256", "path", "split", "label"])
    else:
        key, uses = "text", _text_uses(paths, kind)
    found = uses.take(pc.index_in(index[key], uses[key].combine_chunks())).drop_columns(key)
    return pa.table([*index.columns, *found.columns], [*index.column_names, *found.column_names])


def with_given_labels(paths: DatasetPaths, files: pa.Table) -> pa.Table:
    """Rows of the manifest, in which the label from a label file wins, as it does in predictions.csv."""
    given = read_table(paths.given)
    given = given.filter(given["class_index"].to_numpy() != UNLISTED)
    own = read_table(paths.classes)["id"].take(
        given["class_index"].take(pc.index_in(files["sha256"], given["sha256"].combine_chunks()))
    )
    return files.set_column(files.column_names.index("label"), "label", pc.coalesce(own, files["label"]))


def _text_uses(paths: DatasetPaths, kind: str) -> pa.Table:
    ids = read_table(paths.classes)["id"]
    if kind != "prompt":
        table = read_table(paths.sentences if kind == "description" else paths.phrases)
        return table.append_column("class", ids.take(table["class_index"]))
    table, hints = read_table(paths.prompts), read_json(paths.hints_fingerprint)
    sets = template_sets_of(read_json(paths.templates_fingerprint), len(ids))
    groups = prompt_groups(sets, template_sets_of(hints["contexts"], len(ids))["templates"]) | {
        "domain": [f"{hints['domain']}: {{}}"]
    }
    templates = [
        groups[group][number]
        for group, number in zip(*table.select(["method", "template"]).to_pydict().values(), strict=True)
    ]
    classes = pa.array(table["class_index"].to_numpy(), mask=table["method"].to_numpy() == "background")
    columns = {"class_index": classes, "class": ids.take(classes), "set": table["method"], "template": templates}
    return pa.table({"text": table["text"], **columns})
