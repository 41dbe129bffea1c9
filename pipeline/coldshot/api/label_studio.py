"""Predictions as tasks for Label Studio. Each keeps its `path` and `sha256`, so that an export is a label file."""

from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote
from xml.etree import ElementTree

import pyarrow as pa

from coldshot.config.urls import is_url
from coldshot.dataset.label_use import NONE, UNSURE
from coldshot.errors import ColdshotError
from coldshot.evaluation.wording import counted
from coldshot.files import replacing, write_json

LOCAL_FILES = "/data/local-files/?d="  # Label Studio's address for a file under its document root


def write_tasks(out: Path, predictions: pa.Table, ids: Sequence[str], prefix: str | None) -> str:
    """The least sure first, without those that have the user's label. `predictions` is as for `sort_images`."""
    setup, prefix = out.with_suffix(".xml"), prefix or LOCAL_FILES
    if out.suffix.lower() != ".json":
        raise ColdshotError(f"Label Studio needs the name {out} to end in .json.")
    if taken := [file for file in (out, setup) if file.exists()]:
        raise ColdshotError(f"{taken[0]} exists. Choose another name.")
    rows = sorted((row for row in predictions.to_pylist() if not row["given"]), key=lambda row: row["confidence"])
    tasks = []
    for row in rows:
        path = row["path"]
        url = path if is_url(path) else prefix + (quote(path) if prefix.startswith(("/", "http")) else path)
        choice = {"from_name": "choice", "to_name": "image", "type": "choices"}
        guess = {"result": [choice | {"value": {"choices": [NONE if row["stray"] else row["prediction"]]}}]}
        guess |= {"score": round(row["confidence"], 4), "model_version": row["labelled_by"].removeprefix("model: ")}
        tasks.append({"data": {"image": url, "path": path, "sha256": row["sha256"]}, "predictions": [guess]})
    write_json(out, tasks)
    with replacing(setup) as draft:
        draft.write_text(_labelling_setup(ids), encoding="utf-8")
    return f"Wrote {counted(len(tasks), 'task')} to {out}, and the labelling setup to {setup}."


def _labelling_setup(ids: Sequence[str]) -> str:
    view = ElementTree.Element("View")
    ElementTree.SubElement(view, "Image", name="image", value="$image", zoom="true")
    choices = ElementTree.SubElement(view, "Choices", name="choice", toName="image")
    for value in dict.fromkeys([*ids, NONE, UNSURE]):
        ElementTree.SubElement(choices, "Choice", value=value)
    ElementTree.indent(view)
    return ElementTree.tostring(view, encoding="unicode") + "\n"
