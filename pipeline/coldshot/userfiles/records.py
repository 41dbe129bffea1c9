"""The JSON and Parquet in which tools export labels, as flat records with a text for each key."""

import json
from pathlib import Path
from typing import Any

from coldshot.errors import ColdshotError
from coldshot.files import MAX_TEXT_BYTES, read_json, read_text
from coldshot.userfiles.columns import LABEL, find_columns
from coldshot.userfiles.names import label_text

RECORDS = (".json", ".jsonl", ".ndjson", ".parquet")
SEVERAL = "\x1f"  # joins the values of a key that has more than one
# Label Studio keeps a label under annotations, result, value and choices.
_HOLDERS = (*LABEL, "result", "value", "choices")
_DEEPEST = 8


def read_records(path: Path) -> list[dict[str, str]]:
    ending = path.suffix.lower()
    content = read_json(path) if ending == ".json" else _parquet(path) if ending == ".parquet" else _lines(path)
    records = []
    for record in filter(lambda record: isinstance(record, dict), _listed(content)):
        task = record["data"] if isinstance(record.get("data"), dict) else {}  # Label Studio's has the image
        records.append({key: flat(value) for key, value in (record | task).items()})
    return records


def flat(value: Any, depth: int = _DEEPEST) -> str:
    """The text of a value, or of the labels inside it."""
    if isinstance(value, dict):
        value = [] if value.get("was_cancelled") else [value[key] for key in find_columns(value, _HOLDERS)[:1]]
    if isinstance(value, list):
        return SEVERAL.join(dict.fromkeys(filter(None, (flat(item, depth - 1) for item in value if depth))))
    return label_text(value) or ""


def _lines(path: Path) -> list[Any]:
    records = []
    for number, line in enumerate(read_text(path).split("\n"), 1):
        try:
            records += [json.loads(line)] if line.strip() else []
        except (ValueError, RecursionError) as error:
            raise ColdshotError(f"Line {number} of {path} is not valid JSON: {error}.") from None
    return records


def _parquet(path: Path) -> list[Any]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        with path.open("rb") as file, pq.ParquetFile(file, pre_buffer=False) as parquet:
            groups = map(parquet.metadata.row_group, range(parquet.num_row_groups))
            if sum(group.total_byte_size for group in groups) > MAX_TEXT_BYTES:
                raise ColdshotError(f"{path} unpacks to more than {MAX_TEXT_BYTES >> 20} MB, the limit for a table.")
            return list(parquet.read(use_threads=False).to_pylist())
    except pa.ArrowException as error:
        raise ColdshotError(f"{path} cannot be read as Parquet: {error}.") from None


def _listed(content: Any) -> list[Any]:
    """The records of a list, of a list under a key, or of a mapping from each image to its label."""
    classes: list[Any] = []
    if isinstance(content, dict):
        classes = content["classes"] if isinstance(content.get("classes"), list) else []
        holders = [key for key in ("labels", "samples", "data") if isinstance(content.get(key), dict | list)]
        content = content[holders[0]] if holders else content
    if isinstance(content, dict):
        content = [[path, label] for path, label in content.items()]
    if not isinstance(content, list):
        return []
    names = {str(place): name for place, name in enumerate(classes)}  # FiftyOne's labels are places in `classes`
    return [
        {"id": row[0], "label": names.get(flat(row[1]), row[1])} if isinstance(row, list) and len(row) == 2 else row
        for row in content
    ]
